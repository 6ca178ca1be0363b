"""Compares `bench` with PyTorch on a real GPU. Usage: health_against_torch.py APP

Exits with 0 when every speed reaches 95% of PyTorch's and the GPU is always called healthy.
Other work on the host slows transfers for seconds at a time, so the two take turns, and the best
of each counts. Every turn is printed.
"""

from __future__ import annotations

import json
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

TARGET = 0.95
TURNS = 3
BATCHES = 12
REPEATS = 10
# As long as `bench` samples its transfers for.
TRANSFER_SECONDS = 7

Speeds = dict[str, float]


def measure_torch(is_half: bool) -> Speeds:
    """PyTorch's best batch for each speed, in the units that `bench` uses."""
    import torch

    def batch(work: Callable[[], object], repeats: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000 / repeats

    def seconds(work: Callable[[], object]) -> float:
        # A GPU that has just worked hard is at its power cap, which would count against PyTorch.
        time.sleep(0.5)
        batch(work, 3)
        return min(batch(work, REPEATS) for _ in range(BATCHES))

    size = min(1 << 31, int(torch.cuda.mem_get_info()[0]) // 4) // 4096 * 4096
    source = torch.randint(256, (size,), dtype=torch.uint8, device="cuda")
    copy = torch.empty_like(source)
    speeds = {"memory": 2 * size / seconds(lambda: copy.copy_(source)) / 1e9}

    pinned = torch.empty(min(size, 1 << 28), dtype=torch.uint8, pin_memory=True)
    part = source[: len(pinned)]
    uploads, downloads = [], []
    deadline = time.monotonic() + TRANSFER_SECONDS
    while time.monotonic() < deadline:
        downloads.append(batch(lambda: pinned.copy_(part, non_blocking=True), 1))
        uploads.append(batch(lambda: part.copy_(pinned, non_blocking=True), 1))
    speeds["upload"] = len(part) / min(uploads) / 1e9
    speeds["download"] = len(part) / min(downloads) / 1e9

    side, kind = (8192, torch.float16) if is_half else (4096, torch.float32)
    a, b, c = (torch.randn(side, side, dtype=kind, device="cuda") for _ in range(3))
    plain = seconds(lambda: torch.mm(a, b, out=c))
    transposed = seconds(lambda: torch.mm(a, b.T, out=c))
    speeds["matrix"] = 2 * side**3 / min(plain, transposed) / 1e12
    return speeds


def run_bench(app: str) -> Any:
    start = time.monotonic()
    output = subprocess.run([app, "bench", "--json", "--yes"], stdout=subprocess.PIPE, check=True)
    gpu = json.loads(output.stdout)["gpus"][0]
    print(f"{gpu['name']}: {gpu['verdict']}, in {time.monotonic() - start:.1f} s")
    return gpu


def compare(ours: Speeds, theirs: Speeds) -> bool:
    for name, speed in theirs.items():
        ratio = ours[name] / speed
        mark = "ok" if ratio >= TARGET else "SHORT"
        print(f"  {name:10}{ours[name]:10.1f}{speed:10.1f}{ratio:8.1%}  {mark}")
    return all(ours[name] >= TARGET * speed for name, speed in theirs.items())


def best(turns: list[Speeds]) -> Speeds:
    return {name: max(turn[name] for turn in turns) for name in turns[0]}


def main(app: str) -> int:
    print(f"  {'':10}{'bench':>10}{'PyTorch':>10}{'ratio':>8}  (target {TARGET:.0%})")
    gpus, ours, theirs = [], [], []
    for _ in range(TURNS):
        gpus.append(gpu := run_bench(app))
        ours.append({it["id"]: it["value"] or 0 for it in gpu["measurements"]})
        is_half = not any("float32" in line for line in gpu["details"])
        # In a process of its own, so that the next `bench` has the GPU to itself.
        with multiprocessing.Pool(1) as pool:
            theirs.append(pool.apply(measure_torch, [is_half]))
        compare(ours[-1], theirs[-1])
    print("The best of each:")
    is_fast = compare(best(ours), best(theirs))
    print(*gpus[-1]["details"], sep="\n")
    return int(not is_fast or any(gpu["verdict"] != "healthy" for gpu in gpus))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1]))
