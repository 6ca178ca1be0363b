"""JAX on its default device, and a Flax layer where Flax is installed."""

from __future__ import annotations

import logging
import os
import sys
from typing import Any

import workloads
from add_ons import test_add_ons
from harness import describe, fact, fail_on_cpu, is_installed, stage, turn_preallocation_off


class StartupLog(logging.Handler):
    """JAX only logs why its CUDA plugin did not start, and then carries on with the CPU."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.errors: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
        if record.exc_info and record.exc_info[1]:
            self.errors.append(describe(record.exc_info[1]))


def why_on_cpu(jax: Any, log: StartupLog) -> str:
    for name in ("JAX_PLATFORMS", "JAX_PLATFORM_NAME", "JAX_DEFAULT_DEVICE"):
        if os.environ.get(name, "").startswith("cpu"):
            return f"{name} is set to {os.environ[name]}"
    if log.errors:
        return "\n".join(log.errors)
    try:
        jax.devices("cuda")
    except RuntimeError as error:
        return describe(error)
    return "CUDA started, but the CPU is the default device"


def find_device(jax: Any, log: StartupLog) -> None:
    device = jax.devices()[0]
    chosen = getattr(jax.config, "jax_default_device", None) or device
    if getattr(chosen, "platform", chosen) == "cpu":
        fail_on_cpu(f"JAX would compute on the CPU: {why_on_cpu(jax, log)}")
    fact("device", device.device_kind)
    fact("compute_capability", getattr(device, "compute_capability", None))


def check(result: Any, answer: Any) -> None:
    devices = result.devices() if hasattr(result, "devices") else [result.device()]
    if any(device.platform == "cpu" for device in devices):
        fail_on_cpu("JAX computed on the CPU")
    workloads.compare(result.tolist(), answer)


def main() -> None:
    turn_preallocation_off()
    log = StartupLog()
    logging.getLogger("jax._src.xla_bridge").addHandler(log)
    with stage("import"):
        import jax
        import jax.numpy as jnp

        fact("version", jax.__version__)
        plugins = [major for major in (13, 12) if is_installed(f"jax_cuda{major}_plugin")]
        fact("cuda_build", plugins[0] if plugins else None)

    def array(values: Any) -> Any:
        return jnp.asarray(values, dtype=jnp.float32)

    def arithmetic(values: Any) -> Any:
        # The cosine comes from libdevice, which plain arithmetic never opens.
        result = 3 * values + 7 * jnp.cos(0 * values)
        return result, result.sum()

    def half_product(left: Any, right: Any) -> Any:
        return left.astype(jnp.float16) @ right.astype(jnp.float16)

    with stage("device"):
        find_device(jax, log)
    with stage("allocate"):
        numbers = array(workloads.NUMBERS)
        check(numbers, workloads.NUMBERS)
    with stage("elementwise"):
        result, total = jax.jit(arithmetic)(numbers)
        check(result, workloads.TRIPLED_PLUS_SEVEN)
        check(total, workloads.TOTAL)
    with stage("matmul-small"):
        layer = workloads.dense_layer()
        inputs, weights = array(layer.left), array(layer.right)
        check(jax.lax.dot_general(inputs, weights, (((2,), (0,)), ((), ()))), layer.answer)
    with stage("matmul"):
        product = workloads.product()
        left, right = array(product.left), array(product.right)
        check(left @ right, product.answer)
    with stage("matmul-half"):
        check(jax.jit(half_product)(left, right), product.answer)
    with stage("convolution"):
        image, kernel, answer = workloads.convolution()
        check(jax.lax.conv(array(image), array(kernel), (1, 1), "VALID"), answer)
    with stage("solver"):
        matrix, inverse = workloads.matrix_and_inverse()
        check(jnp.linalg.inv(array(matrix)), inverse)

    def flax_layer() -> None:
        from flax import linen

        parameters = {"params": {"kernel": weights, "bias": array([1.0] * 24)}}
        check(linen.Dense(24).apply(parameters, inputs), workloads.plus_one(layer.answer))

    test_add_ons("jax", {"flax": ("flax-layer", flax_layer)}, {}, lambda: (3 * numbers).tolist())
