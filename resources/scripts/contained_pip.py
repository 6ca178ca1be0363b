"""Runs pip so that it changes nothing outside this environment.

In a venv, pip sees to that itself. Anywhere else, such as in a conda environment, it removes a
package that it replaces wherever that lies: in ~/.local, or on PYTHONPATH. No undo reaches those.
"""

import importlib
import os
import runpy
import sys


def is_inside(folder: str) -> bool:
    prefix = os.path.realpath(sys.prefix)
    return os.path.isabs(folder) and (os.path.realpath(folder) + "/").startswith(prefix + "/")


if __name__ == "__main__":
    # pip itself may lie outside.
    importlib.import_module("pip")
    if sys.prefix == sys.base_prefix:
        sys.path[:] = filter(is_inside, sys.path)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
