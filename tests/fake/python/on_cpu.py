"""Runs a probe's every stage on a real framework, with the CPU standing in for the GPU.

This shows that the probe's calls and answers are right where there is no GPU to run it on.
Usage: on_cpu.py PROBES_FOLDER MODULE [ADD_ON...]
"""

import functools
import importlib
import json
import sys


def do_nothing(*arguments, **keywords):
    return None


def jax(probe):
    pass


def torch(probe):
    import torch

    make = torch.tensor
    torch.tensor = lambda *values, device=None, **options: make(*values, **options)
    probe.find_device = probe.test_compilers = do_nothing


def tensorflow(probe):
    import tensorflow as tf

    on_cpu = functools.partial(tf.device, "/CPU:0")
    tf.device = lambda name: on_cpu()
    probe.find_device = do_nothing


def onnxruntime(probe):
    import onnxruntime

    probe.PROVIDER = "CPUExecutionProvider"
    onnxruntime.SessionOptions.add_session_config_entry = do_nothing


def ctranslate2(probe):
    probe.DEVICE = "cpu"
    probe.needed_cublas = do_nothing


def llama_cpp(probe):
    probe.GPU_DEVICE = 0


def numba(probe):
    """The kernel goes through the real compiler, and then runs as plain Python."""
    import types

    import numba
    import numpy
    from numba import cuda

    class Array(numpy.ndarray):
        def copy_to_host(self):
            return self

    def jit(kernel):
        def launch(values):
            cuda.compile_ptx(kernel, (numba.float32[::1],), cc=(8, 6))
            for index in range(len(values)):
                cuda.threadIdx = types.SimpleNamespace(x=index)
                kernel(values)

        return {(1, 64): launch}

    device = types.SimpleNamespace(compute_capability=(8, 6))
    cuda.current_context = lambda: types.SimpleNamespace(device=device)
    cuda.to_device, cuda.jit = lambda array: array.view(Array), jit


folder, module, *add_ons = sys.argv[1:]
sys.path[0] = folder
add_ons = {module: [(name, name.replace("-", "_")) for name in add_ons]}
app = {"operations": ["convolution-half", "attention"]}
request = {"compile_tests": True, "last_stage": None, "add_ons": add_ons, "app": app}
sys.argv[1:] = [json.dumps(request)]
importlib.import_module("harness").fail_on_cpu = do_nothing
probe = importlib.import_module("probe_" + module)
globals()[module](probe)
probe.main()
