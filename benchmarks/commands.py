"""Time a tonespell command, start-up included."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from benchmarks.contender import read_peak_memory_mb

COMMAND = (sys.executable, "-m", "tonespell")
#: An installed package has bytecode. Without it, every start would include compiling NumPy and tonespell.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def measure_command(*arguments):
    """Return the wall-clock seconds, and the peak memory in MB summed over the process and its descendants."""
    start_time, peak_mb_by_pid = time.perf_counter(), {}
    with psutil.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, env=ENVIRONMENT) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                for pid in (process.pid, *(child.pid for child in process.children(recursive=True))):
                    peak_mb_by_pid[pid] = max(peak_mb_by_pid.get(pid, 0), read_peak_memory_mb(pid))
                # The polling interval starts small, so that a short command is timed precisely.
                process.wait(min(0.2, 0.01 + (time.perf_counter() - start_time) / 50))
    if process.returncode not in (0, 1):
        raise SystemExit(f"tonespell {arguments[0]} failed with exit status {process.returncode}")
    return time.perf_counter() - start_time, sum(peak_mb_by_pid.values())
