"""The time to the window's first frame, and what it costs at rest and live, under Xvfb."""

import mmap
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import medians, row

WIDTH, HEIGHT = 1280, 900
WATCHED_ROW = 300
IDLE_SECONDS = 10
LIVE_SECONDS = 40
LIVE_TARGET_PERCENT = 2
FAKE_NVML = Path(__file__).parent.parent / "fake/native/nvidia-ml.c"


def wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("the screen did not change")
        time.sleep(0.001)


@contextmanager
def running(command: list[str | Path], **options: object) -> Iterator[subprocess.Popen[bytes]]:
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def family(process: int) -> list[Path]:
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return [Path(f"/proc/{process}"), *(path for child in children for path in family(child))]


def total(files: list[Path], field: str) -> int:
    lines = [line for file in files for line in file.read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(field))


def report_idle(process: int) -> None:
    time.sleep(IDLE_SECONDS)
    threads = [file for path in family(process) for file in path.glob("task/*/status")]
    before = total(threads, "voluntary_ctxt_switches")
    time.sleep(IDLE_SECONDS)
    wakes = total(threads, "voluntary_ctxt_switches") - before
    megabytes = total([path / "status" for path in family(process)], "VmRSS") * 1024 / 1e6
    print(f"Idle window: {wakes} wake-ups in {IDLE_SECONDS} s, {megabytes:.0f} MB resident")


def processor_seconds(process: int) -> float:
    stats = [(path / "stat").read_text().rsplit(")", 1)[1].split() for path in family(process)]
    # User and system time: its own, and that of its children which have ended.
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def report_live(app: Path, variables: dict[str, str], renderer: str) -> None:
    with running([app], env=variables | {"GPU_READY_RENDERER": renderer}) as process:
        time.sleep(IDLE_SECONDS)
        focus = ["search", "--onlyvisible", "--name", "GPU Ready", "windowfocus", "--sync"]
        subprocess.run(["xdotool", *focus, "key", "ctrl+3"], env=variables, check=True)
        time.sleep(IDLE_SECONDS)
        if not any(b"live" in (path / "cmdline").read_bytes() for path in family(process.pid)):
            raise RuntimeError("the live view is not reading the card")
        before = processor_seconds(process.pid)
        time.sleep(LIVE_SECONDS)
        percent = 100 * (processor_seconds(process.pid) - before) / LIVE_SECONDS
    verdict = "within" if percent < LIVE_TARGET_PERCENT else "OVER"
    print(f"Live view, {renderer}: {percent:.2f}% of one core, {verdict} {LIVE_TARGET_PERCENT}%")


def measure(app: Path, empty: Path, has_driver: bool) -> None:
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-br", "-noreset", "-displayfd", "1"]
    with (
        tempfile.TemporaryDirectory(prefix="benchmark-") as home,
        running(["Xvfb", *screen, "-fbdir", home]) as server,
    ):
        display = f":{int(server.stdout.readline())}"
        variables = {"HOME": home, "PATH": "/usr/bin:/bin", "DISPLAY": display}
        with open(f"{home}/Xvfb_screen0", "rb") as file:
            pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        start = len(pixels) - 4 * WIDTH * (HEIGHT - WATCHED_ROW)

        def is_drawn() -> bool:
            return any(pixels[start : start + 4 * WIDTH : 64])

        def first_frame(program: Path) -> float:
            wait_until(lambda: not is_drawn())
            launched = time.perf_counter()
            with running([program], env=variables):
                wait_until(is_drawn)
                return time.perf_counter() - launched

        times = medians(15, lambda: first_frame(app), lambda: first_frame(empty))
        row("launch to the first frame", *times, 1.5)
        with running([app], env=variables) as process:
            report_idle(process.pid)
        if not has_driver:
            library = f"{home}/libnvidia-ml.so.1"
            subprocess.run(["cc", "-shared", "-fPIC", FAKE_NVML, "-o", library], check=True)
            variables["LD_LIBRARY_PATH"] = home
        for renderer in ("opengl", "cpu"):
            report_live(app, variables, renderer)
