"""Runs code in a kernel, named by its kernelspec or, as editors do, by its interpreter alone."""

import subprocess
import sys

from jupyter_client import BlockingKernelClient, write_connection_file
from jupyter_client.manager import run_kernel

kernel, code = sys.argv[1:]
if kernel.startswith("/"):
    connection, _ = write_connection_file("connection.json", ip="127.0.0.1", key=b"test")
    command = [kernel, "-m", "ipykernel_launcher", "-f", connection]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        client = BlockingKernelClient(connection_file=connection)
        client.load_connection_file()
        client.start_channels(hb=False)
        client.kernel_info(reply=True, timeout=100)
        client.wait_for_ready(timeout=100)
        client.execute_interactive(code, timeout=100)
    finally:
        process.kill()
else:
    with run_kernel(kernel_name=kernel, startup_timeout=100, stdout=subprocess.DEVNULL) as client:
        client.execute_interactive(code, timeout=100)
