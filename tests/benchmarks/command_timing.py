"""Measure the time and the peak memory of the `svm-workbench` command."""

import subprocess
import sys
import time

# Runs the command, and then prints its peak memory in kB.
COMMAND_PROGRAM = r"""
import re, sys
from pathlib import Path

from svm_workbench.cli.main import main

if exit_code := main(sys.argv[1:]):
    sys.exit(exit_code)
print(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])
"""


def measure_command(*arguments):
    """Return the command's standard output, its seconds and its peak megabytes."""
    start_time = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", COMMAND_PROGRAM, *arguments], text=True, stderr=subprocess.PIPE
    )
    seconds = time.perf_counter() - start_time
    command_output, _, peak_kilobytes = output.rstrip().rpartition("\n")
    return command_output, seconds, int(peak_kilobytes) / 1e3
