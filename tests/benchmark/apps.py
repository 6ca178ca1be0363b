"""How the time to find and check apps grows with the home folder and with their number."""

import json
import math
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from timing import medians, row, seconds

TESTS = Path(__file__).resolve().parents[1]
FIVE_APPS = ("comfyui", "forge", "invokeai", "sd-webui", "vllm")
# Each comes after the ones that it links to.
LIBRARIES = {"cuda": 1, "nvidia-ml": 1, "cudart": 13, "cublasLt": 13, "cublas": 13, "cudnn": 9}
# Importing the real PyTorch keeps one core busy for seconds.
SLOW_IMPORT = "\nimport time\nwhile time.process_time() < 2:\n    pass\n"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_driver(folder: Path) -> None:
    folder.mkdir()
    for name, major in LIBRARIES.items():
        soname = f"lib{name}.so.{major}"
        flags = ["-shared", "-fPIC", f"-DMAJOR={major}", f"-Wl,-Bsymbolic,-soname,{soname}"]
        linked = ["-ldl", folder / "libcublasLt.so.13"] if name == "cublas" else ["-ldl"]
        source = TESTS / f"fake/native/{name}.c"
        subprocess.run(["cc", *flags, source, "-o", folder / soname, *linked], check=True)
    (folder / "libcuda.so").symlink_to("libcuda.so.1")


def install(home: Path, name: str) -> None:
    fixture = json.loads((TESTS / f"fixtures/apps/{name}.json").read_text())
    for path, text in fixture.get("files", {}).items():
        write(home / path, text)
    prefix = home / fixture["environment"]
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", prefix], check=True)
    site = next(prefix.glob("lib/*/site-packages"))
    shutil.copytree(TESTS / "fake/python/torch", site / "torch")
    shutil.copy(TESTS / "fake/python/fake_gpu.py", site)
    with (site / "torch/__init__.py").open("a") as file:
        file.write(SLOW_IMPORT)
    for package in ("torch", *fixture.get("packages", [])):
        metadata = f"Metadata-Version: 2.1\nName: {package}\nVersion: 2.11.0\n"
        write(site / f"{package}-2.11.0.dist-info/METADATA", metadata)


def fill(home: Path) -> None:
    """500,000 files, in folders so small that none is passed over as a data set."""
    for number in range(25_000):
        folder = home / f"area{number % 10}/project{number % 500}/part{number}"
        folder.mkdir(parents=True)
        for file in range(20):
            os.mknod(folder / f"file{file}.txt")


def run(app: Path, home: Path, *arguments: str) -> list[dict[str, Any]]:
    variables = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    variables["LD_LIBRARY_PATH"] = str(home.with_name("driver"))
    command = [app, *arguments, "--json"]
    output = subprocess.run(command, env=variables, cwd=home, check=True, capture_output=True)
    return [it for it in json.loads(output.stdout)["apps"] if it["location"].startswith(str(home))]


def listing(app: Path, home: Path, count: int) -> float:
    found: list[dict[str, Any]] = []
    elapsed = seconds(lambda: found.extend(run(app, home, "apps")))
    if len(found) != count:
        raise RuntimeError(f"expected {count} apps: {found}")
    return elapsed


def checking(app: Path, home: Path, count: int, *options: str) -> float:
    """A quick wrong answer does not count."""
    found: list[dict[str, Any]] = []
    elapsed = seconds(lambda: found.extend(run(app, home, "check", *options)))
    if [it["status"] for it in found] != ["working"] * count:
        raise RuntimeError(f"expected {count} working apps: {found}")
    return elapsed


def measure_listing(app: Path, root: Path) -> None:
    full, empty = root / "full", root / "empty"
    empty.mkdir()
    fill(full)
    install(full, "forge")
    times = medians(31, partial(listing, app, full, 1), partial(listing, app, empty, 0))
    row("apps among 500,000 files, against none", *times, 10)


def measure_checks(app: Path, root: Path) -> None:
    home, cores = root / "five", len(os.sched_getaffinity(0))
    make_driver(root / "driver")
    for name in FIVE_APPS:
        install(home, name)
    alone = [partial(checking, app, home, 1, "--app", name) for name in FIVE_APPS]
    together, *each = medians(3, partial(checking, app, home, len(FIVE_APPS), "--all"), *alone)
    # A core tests one app at a time, so the target needs a core for each.
    turns = math.ceil(len(FIVE_APPS) / cores)
    row("five apps, against the slowest alone", together, max(each), 1.5 if turns == 1 else None)
    if turns > 1:
        row(f"the same, against {turns} turns on {cores} cores", together, turns * max(each), 1.5)


def measure(app: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        measure_listing(app, Path(folder))
        measure_checks(app, Path(folder))
