"""PyTorch on its default CUDA device."""

from __future__ import annotations

import ctypes
import glob
import importlib.util
import os
from typing import Any

import workloads
from harness import (
    describe,
    empty_cache,
    fact,
    fail_on_cpu,
    is_installed,
    request,
    stage,
    wants_compile_tests,
)

# Each add-on's module, and where its compiled part lies.
EXTENSIONS: dict[str, str] = request["add_ons"]


def why_unavailable(torch: Any) -> str:
    try:
        torch.cuda.init()
    except Exception as error:  # noqa: BLE001 (the type differs by build and by fault)
        return describe(error)
    return "torch.cuda.is_available() is false"


def find_device(torch: Any) -> None:
    if not torch.cuda.is_available():
        builds = [getattr(torch.version, maker, None) for maker in ("cuda", "hip", "xpu")]
        reason = f"PyTorch would compute on the CPU: {why_unavailable(torch)}"
        fail_on_cpu(reason, cpu_only_build=not any(builds))
    fact("architectures", " ".join(torch.cuda.get_arch_list()))
    torch.cuda.init()
    fact("device", torch.cuda.get_device_name())
    fact("compute_capability", "{}.{}".format(*torch.cuda.get_device_capability()))


def check(result: Any, answer: Any) -> None:
    if not result.is_cuda:
        fail_on_cpu("PyTorch computed on the CPU")
    workloads.compare(result.tolist(), answer)


def arithmetic(values: Any) -> Any:
    return 3 * values + 7


def run_triton_kernel(numbers: Any) -> Any:
    import triton
    import triton.language

    # Triton would read annotations as part of the kernel.
    def kernel(source, target):  # type: ignore[no-untyped-def]
        offsets = triton.language.arange(0, 64)
        triton.language.store(target + offsets, 3 * triton.language.load(source + offsets) + 7)

    # Older releases look a kernel's names up in the globals alone.
    globals()["triton"] = triton
    result = numbers.clone()
    triton.jit(kernel)[(1,)](numbers, result)
    return result


def test_compilers(torch: Any, numbers: Any) -> None:
    # torch.compile builds its kernels with Triton, which supports no older GPU.
    can_compile = is_installed("triton") and torch.cuda.get_device_capability() >= (7, 0)
    if not (can_compile and wants_compile_tests()):
        return
    home = os.environ.get("TRITON_HOME") or os.path.expanduser("~")
    with stage("triton"), empty_cache("TRITON_CACHE_DIR", os.path.join(home, ".triton/cache")):
        check(run_triton_kernel(numbers), workloads.TRIPLED_PLUS_SEVEN)
    # Otherwise it starts a worker for each core, to compile one kernel.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    with stage("torch-compile"), empty_cache("TORCHINDUCTOR_CACHE_DIR", os.getcwd()):
        check(torch.compile(arithmetic)(numbers), workloads.TRIPLED_PLUS_SEVEN)


def load_extensions() -> None:
    """Opens the compiled files themselves: importing takes seconds and can hide the error."""
    for module, pattern in EXTENSIONS.items():
        spec = importlib.util.find_spec(module)
        folder = os.path.dirname(spec.origin) if spec and spec.origin else None
        for path in glob.glob(os.path.join(glob.escape(folder), pattern)) if folder else []:
            try:
                ctypes.CDLL(path)
            except OSError as error:
                # A dependency that only the package's own start-up finds is no fault.
                if "undefined symbol" in str(error):
                    fact("broken_extension", module)
                    raise


def quantise(values: Any) -> None:
    from bitsandbytes import functional

    check(functional.dequantize_4bit(*functional.quantize_4bit(values)), values.tolist())


def main() -> None:
    with stage("import"):
        import torch

        fact("version", torch.__version__)
        fact("cuda_build", torch.version.cuda)

    def tensor(values: Any) -> Any:
        return torch.tensor(values, dtype=torch.float32, device="cuda")

    with stage("device"):
        find_device(torch)
    with stage("allocate"):
        numbers = tensor(workloads.NUMBERS)
        check(numbers, workloads.NUMBERS)
    with stage("elementwise"):
        result = arithmetic(numbers)
        check(result, workloads.TRIPLED_PLUS_SEVEN)
        check(result.sum(), workloads.TOTAL)
    with stage("matmul-small"):
        inputs, weights, answer = workloads.dense_layer()
        check(tensor(inputs) @ tensor(weights), answer)
    with stage("matmul"):
        product = workloads.product()
        left, right = tensor(product.left), tensor(product.right)
        check(left @ right, product.answer)
        # With a bias, PyTorch calls cuBLASLt and not cuBLAS.
        biased = torch.nn.functional.linear(left, right.t(), tensor([1.0] * 256))
        check(biased, workloads.plus_one(product.answer))
    with stage("matmul-half"):
        check(left.half() @ right.half(), product.answer)
    with stage("convolution"):
        image, kernel, answer = workloads.convolution()
        check(torch.nn.functional.conv2d(tensor(image), tensor(kernel)), answer)
    with stage("solver"):
        matrix, inverse = workloads.matrix_and_inverse()
        check(torch.inverse(tensor(matrix)), inverse)
    test_compilers(torch, numbers)
    # Optional, because PyTorch itself works without its add-ons.
    if any(map(is_installed, EXTENSIONS)):
        with stage("extensions", optional=True):
            load_extensions()
    if is_installed("bitsandbytes"):
        with stage("bitsandbytes", optional=True):
            quantise(tensor([1.0, 0.0, -1.0, 0.0] * 16))
