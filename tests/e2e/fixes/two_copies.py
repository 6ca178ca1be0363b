"""One copy waits at its question while another makes the same fix. Prints what the first said."""

import contextlib
import os
import pty
import subprocess
import sys

app = sys.argv[1]
child, terminal = pty.fork()
if not child:
    os.execv(app, [app, "fix", "--quick"])
said = b""
while b"Apply it?" not in said:
    said += os.read(terminal, 4096)
subprocess.run([app, "fix", "--quick", "--yes"], capture_output=True, check=True)
open("slow", "w").close()
os.write(terminal, b"y\n")
with contextlib.suppress(OSError):
    while more := os.read(terminal, 4096):
        said += more
print(said.decode())
