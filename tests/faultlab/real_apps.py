#!/usr/bin/env python3
"""Scores real apps on a real GPU. Usage: real_apps.py APP COMFYUI [LLAMA_SERVER MODEL]"""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lab import changed, user_files
from repairs import Shortfall, score
from stage import Stage

ENVIRONMENTS = (".venv", "venv")
# The user's own files, which are large or would be run.
LEFT_OUT = (*ENVIRONMENTS, ".git", "custom_nodes", "input", "models", "output", "temp", "user")


def comfyui(source: Path, stage: Stage) -> str:
    """Copies its code, so that opening it writes nothing to the real installation."""
    copy = stage.home / "ComfyUI"
    shutil.copytree(source, copy, ignore=lambda it, _: LEFT_OUT if Path(it) == source else ())
    (copy / "custom_nodes").mkdir()
    found = [source / name for name in ENVIRONMENTS if (source / name).is_dir()]
    if not found:
        raise Shortfall(f"{source} has neither .venv nor venv")
    (copy / "venv").symlink_to(found[0])
    return "cd ~/ComfyUI && venv/bin/python -B main.py --port 18188"


def llama_cpp(server: Path, model: Path, stage: Stage) -> str:
    stage.bashrc(f'export PATH={shlex.quote(str(server.parent))}:"$PATH"')
    return f"llama-server --model {shlex.quote(str(model))} --port 18080 --verbose"


def attempt(app: str, name: str, install: Callable[[Stage], str], option: str) -> str:
    stage = Stage(Path(tempfile.mkdtemp(prefix="stage-")))
    script, command = stage.home / "start.sh", install(stage)
    result = stage.root / "check.json"

    def run(arguments: str, status: int) -> str:
        code, output = stage.terminal(f"{app} {arguments}")
        if code != status:
            raise Shortfall(f"{arguments} exited with {code}, not {status}\n{output}")
        return output

    def check(*causes: str) -> None:
        stage.terminal(f"{app} check --json --app {name} >{result}")
        said = json.loads(result.read_text())
        alarms = [it["id"] for it in said["findings"] if it["severity"] != "note"]
        if (said["verdict"], alarms) != ("problem" if causes else "ready", list(causes)):
            raise Shortfall(f"expected {causes or 'a pass'}, got {alarms}: {said['headline']}")

    def opens_on(place: str, status: int) -> None:
        try:
            output = run(f"apps --open {name}", status)
        finally:
            stage.terminal(f"{app} apps --close {name}; sleep 5")
        if f"is running on the {place}" not in output:
            raise Shortfall(f"it was not seen on the {place}\n{output}")

    script.write_text(f"{command}\n")
    before = user_files(stage)
    check()
    if files := changed(stage, before):
        raise Shortfall(f"check changed {files}")
    script.write_text(f"{command} {option}\n")
    opens_on("processor", 1)
    check("app-option-keeps-cpu")
    run(f"fix --yes --app {name}", 0)
    opens_on("graphics card", 0)
    run("undo --yes", 0)
    if script.read_text() != f"{command} {option}\n":
        raise Shortfall(f"undo left {script.read_text()!r}")
    return f"passes; {option} is a problem, one fix puts it on the card, and undo restores its file"


def main() -> int:
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    program, folder, *llama = (Path(argument).resolve() for argument in sys.argv[1:])
    stages = [("comfyui", partial(comfyui, folder), "--cpu")]
    if llama:
        stages.append(("llama-cpp", partial(llama_cpp, *llama), "--device none"))
    app = shlex.quote(str(program))
    passed = [score(stage[0], partial(attempt, app, *stage)) for stage in stages]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
