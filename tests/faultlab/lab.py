#!/usr/bin/env python3
"""Scores the app on a machine with a real GPU. Usage: lab.py APP [FAULT...]"""

import json
import os
import re
import shlex
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import unknown_faults  # noqa: F401 (registers its stages)
from faults import FAULTS
from stage import Stage

JOBS = 5

# Caches, and the app's own folders.
NOT_THE_USERS = re.compile(
    r"/(__pycache__|\.cache|\.nv|\.cupy|\.triton|(\.config|\.local/\w+)/gpu-?ready)/"
)


def user_files(stage: Stage) -> set[tuple[str, bytes]]:
    """Everything in the home folder that a check must leave alone, and that undo must restore."""
    paths = [
        Path(folder, name)
        for folder, folders, files in os.walk(stage.home)
        for name in folders + files
    ]
    return {
        (
            str(path.relative_to(stage.home)),
            bytes(path.readlink()) if path.is_symlink() else path.read_bytes(),
        )
        for path in paths
        if (path.is_symlink() or path.is_file()) and not NOT_THE_USERS.search(str(path))
    }


def changed(stage: Stage, before: set[tuple[str, bytes]]) -> list[str]:
    return sorted({name for name, _ in user_files(stage) ^ before})[:5]


def alarms_in(result: Path) -> list[str]:
    findings = json.loads(result.read_text())["findings"]
    return [f"{f['title']}: {f['cause']}" for f in findings if f["severity"] != "note"]


def shortfall(app: str, name: str) -> str | None:
    fault = FAULTS[name]
    stage = Stage(Path(tempfile.mkdtemp(prefix="stage-")))
    workload = fault.setup(stage)
    target = "--env terminal"
    if stage.own_program:
        target += f" --run {shlex.quote(stage.own_program)}"
    healthy = fault.culprit is None
    if (stage.terminal(workload)[0] == 0) != healthy:
        return "this machine does not stage it"
    before = user_files(stage)

    result = stage.root / "check.json"
    if stage.foreseeable and fault.culprit:
        stage.double_click(f"{app} check --json --env terminal >{result}")
        if not re.search(fault.culprit, " | ".join(alarms_in(result)), re.IGNORECASE):
            return "a plain check gives no warning"
    code, output = stage.double_click(f"{app} check --json {target} >{result}")
    if code != (0 if healthy else 1):
        return f"check exited with {code}: {output[-300:]}"
    alarms = alarms_in(result)
    said = " | ".join(alarms)
    if healthy and alarms:
        return f"false alarm: {said}"
    if not healthy and not re.search(fault.culprit, said, re.IGNORECASE):
        return f"cause not named: {said}"
    if len(alarms) > 3:
        return f"{len(alarms)} alarms for at most two causes: {said}"
    if files := changed(stage, before):
        return f"check changed {files}"

    code, output = stage.double_click(f"{app} fix --yes {target}")
    if healthy:
        return (
            f"fix changed {files} on a healthy machine"
            if (files := changed(stage, before))
            else None
        )
    if fault.curable and stage.terminal(workload)[0] != 0:
        return f"not cured: {output[-300:]}"
    if fault.curable and code != 0:
        return f"cured, but fix exited with {code}: {output[-300:]}"
    stage.double_click(f"{app} undo --all --yes")
    if files := changed(stage, before):
        return f"undo did not restore {files}"
    if stage.terminal(workload)[0] == 0:
        return "the fix still acts after undo"
    return None


def score(app: str, name: str) -> bool:
    start = time.monotonic()
    problem = shortfall(app, name)
    print(f"{name:32} {time.monotonic() - start:4.0f} s  {problem or 'ok'}", flush=True)
    return problem is None


def main() -> int:
    app, names = shlex.quote(str(Path(sys.argv[1]).resolve())), sys.argv[2:] or list(FAULTS)
    with ThreadPoolExecutor(JOBS) as pool:
        passed = sum(pool.map(lambda name: score(app, name), names))
    print(f"{passed} passed, {len(names) - passed} failed")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
