#!/usr/bin/env python3
"""Measures the ratios of docs/reference/performance.md. Usage: run.py APP [EMPTY_WINDOW]"""

import ctypes
import shutil
import sys
from pathlib import Path

import apps
import checks
import listing
import python_start
import window


def has_driver() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


def main() -> None:
    app, *empty_window = (Path(argument).resolve() for argument in sys.argv[1:])
    if has_driver():
        checks.measure(app)
    else:
        print("Not measured: the checks, which need a GPU and what the fault lab needs.")
    if empty_window and shutil.which("Xvfb"):
        window.measure(app, empty_window[0], has_driver())
    else:
        print("Not measured: the window, which needs Xvfb and the example empty_window.")
    listing.measure(app)
    apps.measure(app)
    python_start.measure(app)


if __name__ == "__main__":
    main()
