"""Runs the probe.py beside it, and reports each stage as probe/protocol.rs in core expects.

Runs on Python 3.8 and later, with the standard library alone.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import sys
import traceback
from types import ModuleType
from typing import Any, Iterator, NoReturn

TAG = "@gpu-ready-probe@"
LONGEST_DETAIL = 3000
# How each library's soname ends, by CUDA's major version.
SONAME_ENDINGS = {
    "cudart": {"11": "11.0", "12": "12", "13": "13"},
    "cublasLt": {"11": "11", "12": "12", "13": "13"},
    "cublas": {"11": "11", "12": "12", "13": "13"},
    "cufft": {"11": "10", "12": "11", "13": "12"},
    "curand": {"11": "10", "12": "10", "13": "10"},
    "cusparse": {"11": "11", "12": "12", "13": "12"},
    "cusolver": {"11": "11", "12": "11", "13": "12"},
}

request: dict[str, Any] = json.loads(sys.argv[1])
reported_files: set[str] = set()
begun_stages: list[str] = []


class Failure(Exception):
    """A failed check, whose message is the whole story."""

    kind: str | None = None


class WrongValue(Failure):
    """The work finished, and its result was not the right one."""

    kind = "wrong_value"


class UnsupportedCard(Failure):
    """An add-on's operation is not meant for this GPU."""

    kind = "unsupported_card"


def send(event: str, **fields: object) -> None:
    # Straight to the descriptor: start-up code may have replaced sys.stdout.
    line = (TAG + json.dumps({"event": event, **fields}) + "\n").encode()
    while line:
        line = line[os.write(1, line) :]


def printable(value: object) -> str:
    """Replaces the lone surrogates that stand for undecodable bytes, which JSON cannot carry."""
    return str(value).encode(errors="replace").decode()


def fact(name: str, value: object) -> None:
    if value is not None:
        send("fact", name=printable(name), value=printable(value))


def fail_on_cpu(reason: str, cpu_only_build: bool = False) -> NoReturn:
    fact("on_cpu", "true")
    fact("cpu_only_build", "true" if cpu_only_build else None)
    raise Failure(reason)


def describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"
    if error.__cause__ is not None and str(error.__cause__) not in text:
        text += f"\ncaused by {type(error.__cause__).__name__}: {error.__cause__}"
    return printable(text.strip()[:LONGEST_DETAIL])


def report_mapped_files() -> None:
    with contextlib.suppress(OSError, MemoryError), open("/proc/self/maps", "rb") as maps:
        files = {line[line.find(b"/") :].strip() for line in maps if b".so" in line}
        paths = {file.decode(errors="replace") for file in files}
        send("mapped", paths=sorted(paths - reported_files))
        reported_files.update(paths)


@contextlib.contextmanager
def stage(name: str, optional: bool = False, add_on: str | None = None) -> Iterator[None]:
    """Ends the probe when the block fails, unless the stage is optional."""
    send("begin", stage=name, optional=optional, add_on=add_on)
    if request["last_stage"] in begun_stages:
        finish(0)
    begun_stages.append(name)
    failure = None
    try:
        yield
    except (Exception, SystemExit) as error:  # noqa: BLE001 (any error is the result)
        kind = error.kind if isinstance(error, Failure) else None
        failure = {"kind": kind, "detail": describe(error)}
        if not isinstance(error, Failure):
            traceback.print_exc()
    report_mapped_files()
    send("end", failure=failure)
    if failure and not optional:
        finish(1)


def wants_compile_tests() -> bool:
    """Also tells the parent that there are some, so that it can offer them."""
    fact("has_compile_tests", "true")
    return bool(request["compile_tests"])


@contextlib.contextmanager
def empty_cache(variable: str, usual_folder: str) -> Iterator[None]:
    """A cached kernel would hide a missing compiler. Inside the user's cache, it tests that too."""
    import shutil
    import tempfile

    earlier = os.environ.get(variable, "").strip() or usual_folder
    os.makedirs(earlier, exist_ok=True)
    folder = os.environ[variable] = tempfile.mkdtemp(prefix="gpu-ready-", dir=earlier)
    try:
        yield
    finally:
        os.environ[variable] = earlier
        shutil.rmtree(folder, ignore_errors=True)


def is_installed(module: str) -> bool:
    """A folder that an uninstall left behind has no origin, and does not count."""
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return False
    return spec is not None and spec.origin is not None


def mapped_file(prefix: str) -> str | None:
    """A library that an earlier stage has loaded, by the start of its name."""
    return next(
        (path for path in reported_files if os.path.basename(path).startswith(prefix)), None
    )


def opening_errors(sonames: list[str]) -> list[str]:
    import ctypes

    errors = []
    for soname in sonames:
        try:
            ctypes.CDLL(soname)
        except OSError as error:
            errors.append(str(error))
    return errors


def load_errors(cuda: str, cudnn: str, libraries: list[str]) -> list[str]:
    """Why each library cannot be opened, for frameworks that name only the first, or none."""
    endings = {name: SONAME_ENDINGS[name].get(cuda.split(".")[0]) for name in libraries}
    sonames = [f"lib{name}.so.{ending}" for name, ending in endings.items() if ending]
    return opening_errors([*sonames, f"libcudnn.so.{cudnn}"])


def turn_preallocation_off() -> None:
    """The only settings that a probe overrides, so that it never starves a running job."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"


def finish(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    send("done")
    # Skips the frameworks' slow teardown, which can hang after a GPU error.
    os._exit(status)


def load(name: str) -> ModuleType:
    """Imports a neighbouring file by its path, since PYTHONSAFEPATH hides this folder."""
    path = os.path.join(os.path.dirname(__file__), name + ".py")
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def app_asks_for(operation: str) -> bool:
    return bool(request["app"]) and operation in request["app"]["operations"]


def start_app(app: dict[str, Any]) -> ModuleType | None:
    """Does what an app does before it imports its framework, such as picking an allocator."""
    variable, pool = "PYTORCH_CUDA_ALLOC_CONF", "backend:cudaMallocAsync"
    if app["turns_pool_on"]:
        os.environ[variable] = ",".join(filter(None, [os.environ.get(variable), pool]))
    script = None
    before = os.environ.get(variable, "")
    if app["folder"]:
        with stage("start"):
            sys.path.insert(0, app["folder"])
            sys.argv[1:] = app["options"]
            script = load("gpu_ready_app")
            script.before(app["folder"])
    has_chosen_pool = pool in os.environ.get(variable, "") and pool not in before
    fact("uses_pool", "true" if has_chosen_pool or app["turns_pool_on"] else None)
    return script


def main() -> None:
    sys.modules["harness"] = sys.modules[__name__]
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    del sys.argv[1:]
    for name, value in request["variables"]:
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    for library in request["preload"]:
        # Imported late, because some builds of Python lack it.
        import ctypes

        ctypes.CDLL(library)
    load("workloads")
    load("add_ons")
    script = start_app(request["app"]) if request["app"] else None
    load("probe").main()
    if script:
        with stage("app-core"):
            script.after(request["app"]["folder"])
    finish(0)


if __name__ == "__main__":
    main()
