"""Prints what a compiler gets from this Python: its header folder, then each variable.

A .pth file can set or remove a variable, so the terminal's values are not enough.
"""

import os
import sys
import sysconfig

# Triton and PyTorch avoid Debian's own scheme too, whose folders are under /usr/local.
headers = sysconfig.get_path("include", "posix_prefix")
variables = [name + b"=" + value for name, value in os.environb.items()]
# Start-up files may print, so a zero byte stands before and after each field.
sys.stdout.flush()
sys.stdout.buffer.write(b"\0".join([b"", os.fsencode(headers), *variables, b""]))
