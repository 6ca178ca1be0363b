"""The time that Python takes to start with a fix of a variable, against the time without."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from timing import medians, row, seconds

FAKES = Path(__file__).resolve().parents[1] / "fake"
LIBRARIES = "cuda.so.1 nvidia-ml.so.1 cudart.so.13 cublasLt.so.13 cublas.so.13 cudnn.so.9"
REPEATS = 301
# Each makes the fake JAX fail until GPU Ready has made one kind of edit: a rule, and a variable.
FAULTS = {
    "a variable set": ("rdma_bug\tvalue\t1", {}),
    "a flag dropped": (
        "jax.import\traise\tbad flag\tcontains\tXLA_FLAGS\t--bad",
        {"XLA_FLAGS": "--own --bad"},
    ),
}


def build_fakes(folder: Path) -> None:
    for library in LIBRARIES.split():
        name, _, major = library.split(".")
        options = ["-shared", "-fPIC", "-w", f"-DMAJOR={major}", f"-Wl,-soname,lib{library}"]
        source, target = FAKES / f"native/{name}.c", folder / f"lib{library}"
        needs = [folder / "libcublasLt.so.13"] if name == "cublas" else []
        subprocess.run(["cc", *options, source, *needs, "-o", target, "-ldl"], check=True)


def make_python(folder: Path) -> Path:
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/python*/site-packages"))
    shutil.copytree(FAKES / "python/jax", site / "jax")
    shutil.copy(FAKES / "python/fake_gpu.py", site)
    (site / "jax_cuda13_plugin").mkdir()
    (site / "jax_cuda13_plugin/__init__.py").touch()
    return folder / "bin/python"


def measure_fix(app: Path, home: Path, name: str) -> None:
    rule, variables = FAULTS[name]
    (home / "fake.rules").write_text(rule + "\n")
    variables = {**variables, "HOME": home, "LD_LIBRARY_PATH": home, "PATH": os.defpath}
    fixed, plain = (make_python(home / f"{name} {kind}") for kind in ("fixed", "plain"))

    def run(*command: str | Path) -> float:
        return seconds(
            lambda: subprocess.run(command, env=variables, check=True, capture_output=True)
        )

    run(app, "fix", "--yes", "--env", "current", "--python", fixed)
    if not any(fixed.parents[1].glob("lib/*/site-packages/*gpu-ready*.pth")):
        raise RuntimeError(f"no fix was made inside Python for {name}")
    times = medians(REPEATS, lambda: run(fixed, "-c", ""), lambda: run(plain, "-c", ""))
    row(f"Python's start with {name}", *times, 1.3)


def measure(app: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        build_fakes(Path(folder))
        for name in FAULTS:
            measure_fix(app, Path(folder), name)
