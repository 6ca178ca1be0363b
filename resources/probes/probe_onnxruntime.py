"""ONNX Runtime's CUDA provider, on models of one operator each."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any

import workloads
from harness import Failure, describe, fact, fail_on_cpu, load_errors, stage

PROVIDER = "CUDAExecutionProvider"
ELEMENT_TYPES = {"float32": 1, "float16": 10}


def field(number: int, value: int | bytes) -> bytes:
    """One protobuf field. Every number and length here is below 128, so it takes one byte."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def model(operator: str, dtype: str) -> bytes:
    """`c = operator(a, b)`, with the field numbers of onnx.proto, so that onnx is not needed."""

    def value(name: bytes) -> bytes:
        return field(1, name) + field(2, field(1, field(1, ELEMENT_TYPES[dtype])))

    node = field(1, b"a") + field(1, b"b") + field(2, b"c") + field(4, operator.encode())
    inputs = field(11, value(b"a")) + field(11, value(b"b"))
    graph = field(1, node) + field(2, b"probe") + inputs + field(12, value(b"c"))
    return field(1, 7) + field(7, graph) + field(8, field(2, 13))


def cuda_build() -> str | None:
    try:
        build = importlib.import_module("onnxruntime.capi.build_and_package_info")
    except ImportError:
        return None
    return getattr(build, "cuda_version", None)


def load_libraries(runtime: Any) -> None:
    """It finds NVIDIA's wheels only after one of these steps, which its makers prescribe.

    See https://onnxruntime.ai/docs/execution-providers/CUDA-ExecutionProvider.html#preload-dlls
    """
    if hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()
    else:
        # PyTorch may be absent, and a broken one has its own test.
        with contextlib.suppress(Exception):
            importlib.import_module("torch")


def unloadable(libraries: list[str]) -> list[str]:
    """Why those libraries, or cuDNN, cannot be opened."""
    cuda = cuda_build() or ""
    return load_errors(cuda, "8" if cuda.startswith("11") else "9", libraries) if cuda else []


def find_device(runtime: Any) -> None:
    if PROVIDER not in runtime.get_available_providers():
        reason = "ONNX Runtime would compute on the CPU: it has no CUDA provider"
        fail_on_cpu(reason, cpu_only_build=True)
    load_libraries(runtime)
    # The provider is listed even when every session then falls back to the CPU.
    session = runtime.InferenceSession(model("Add", "float32"), providers=[PROVIDER])
    if session.get_providers()[0] != PROVIDER:
        errors = unloadable(["cudart", "cublasLt", "cublas", "curand", "cufft"])
        reason = "ONNX Runtime would compute on the CPU: its CUDA provider did not start"
        fail_on_cpu("\n".join([reason, *errors]))


def main() -> None:
    with stage("import"):
        import numpy
        import onnxruntime

        fact("version", onnxruntime.__version__)
        fact("cuda_build", cuda_build())

    def check(operator: str, problem: workloads.Problem, dtype: str = "float32") -> None:
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        session = onnxruntime.InferenceSession(model(operator, dtype), options, [PROVIDER])
        session.disable_fallback()
        if session.get_providers()[0] != PROVIDER:
            fail_on_cpu("ONNX Runtime computed on the CPU")
        inputs = {"a": numpy.array(problem.left, dtype), "b": numpy.array(problem.right, dtype)}
        workloads.compare(session.run(None, inputs)[0].tolist(), problem.answer)

    with stage("device"):
        find_device(onnxruntime)
    with stage("elementwise"):
        numbers = workloads.NUMBERS
        check("Add", workloads.Problem(numbers, numbers, [2 * number for number in numbers]))
    with stage("matmul-small"):
        check("MatMul", workloads.dense_layer())
    with stage("matmul"):
        check("MatMul", workloads.product())
    with stage("matmul-half"):
        check("MatMul", workloads.product(), "float16")
    with stage("convolution"):
        try:
            check("Conv", workloads.convolution())
        except Exception as error:
            # Recent releases open cuDNN only here, and name it without its version.
            errors = unloadable([])
            if not errors:
                raise
            raise Failure("\n".join([*errors, describe(error)])) from None
