"""The parts of ComfyUI that choose its allocator and its device.

Its main.py is never run: that loads custom nodes and empties the temp folder.
"""

from __future__ import annotations

import importlib
import os

from harness import fail_on_cpu


def has(folder: str, file: str) -> bool:
    return os.path.isfile(os.path.join(folder, file))


def before(folder: str) -> None:
    if has(folder, "comfy/options.py"):
        importlib.import_module("comfy.options").enable_args_parsing()
    if has(folder, "cuda_malloc.py"):
        importlib.import_module("cuda_malloc")


def after(folder: str) -> None:
    if has(folder, "comfy/model_management.py"):
        choose = getattr(
            importlib.import_module("comfy.model_management"), "get_torch_device", None
        )
        if choose and choose().type == "cpu":
            fail_on_cpu("ComfyUI chose the CPU")
