"""A fake PyTorch, which starts and fails in the ways that the real one does."""

import os
import warnings
from types import SimpleNamespace

import fake_gpu

from . import version

__version__ = version.__version__
float32 = "float32"

ALLOCATOR_OPTIONS = (
    "backend",
    "expandable_segments",
    "garbage_collection_threshold",
    "max_split_size_mb",
)

if version.cuda:
    for soname in ("libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13", "libcudnn.so.9"):
        try:
            fake_gpu.library(soname)
        except OSError as error:
            raise ImportError(str(error)) from None
fake_gpu.step("torch.import")


def allocator_options():
    text = os.environ.get("PYTORCH_CUDA_ALLOC_CONF", os.environ.get("PYTORCH_ALLOC_CONF", ""))
    options = dict(entry.partition(":")[::2] for entry in text.replace(" ", "").split(",") if entry)
    for name in options:
        if name not in ALLOCATOR_OPTIONS:
            raise ValueError(f"Unrecognized key '{name}' in CUDA allocator config.")
    if options.get("expandable_segments", "False") not in ("True", "False"):
        raise ValueError("Expected 'True' or 'False' at index 2 in ConfigTokenizer")
    return options


def start():
    if not version.cuda:
        raise AssertionError("Torch not compiled with CUDA enabled")
    fake_gpu.start()


def init():
    start()
    allocator_options()
    fake_gpu.step("torch.device")


def is_available():
    try:
        start()
    except (AssertionError, OSError, RuntimeError) as error:
        warnings.warn(f"CUDA initialization: {error}", stacklevel=2)
        return False
    return True


class Tensor(fake_gpu.Array):
    framework = "torch"
    is_cuda = True

    def clone(self):
        return Tensor(self.values)

    def half(self):
        return self.result("half", self.values)

    def t(self):
        return Tensor([list(column) for column in zip(*self.values)])


def tensor(values, dtype=None, device=None):
    init()
    fake_gpu.step("torch.allocate")
    is_expandable = allocator_options().get("expandable_segments") == "True"
    uses_pool = allocator_options().get("backend") == "cudaMallocAsync"
    fake_gpu.allocate("pool" if uses_pool else "virtual" if is_expandable else "plain")
    return Tensor(values)


def compile(function):
    fake_gpu.step("torch.compile")
    return function


inverse = Tensor.inverse
cuda = SimpleNamespace(
    init=init,
    is_available=is_available,
    get_arch_list=lambda: ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"],
    get_device_name=lambda: "NVIDIA RTX A4000",
    get_device_capability=fake_gpu.compute_capability,
)
nn = SimpleNamespace(
    functional=SimpleNamespace(
        conv2d=Tensor.convolve,
        linear=lambda inputs, weights, bias: inputs @ weights.t() + bias,
        scaled_dot_product_attention=lambda _, __, value: value.result("attention", value.values),
    )
)
