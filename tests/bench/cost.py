"""What one command costs in wall time, CPU time and memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import namedtuple

from harness import WORKLOADS

# Seconds. `cpu` includes the command's children and `own_cpu` does not.
Cost = namedtuple("Cost", "wall cpu own_cpu")
# Seconds, and megabytes at the peak.
Footprint = namedtuple("Footprint", "wall memory")

COMPILE = ["clang++", "-std=c++17", "-O2", "-c", WORKLOADS / "compile.cpp", "-o", "/dev/null"]
QUERY = ["sqlite3", ":memory:", f".read {WORKLOADS / 'query.sql'}"]


def _process_clock(pid):
    """The clock id that clock_getcpuclockid(3) gives. It can still be read on a zombie."""
    return (~pid << 3) | 2


def cost_of(*command, stdout=subprocess.DEVNULL, **options):
    with tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=errors, **options)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall = time.monotonic() - start
        own_cpu = time.clock_gettime(_process_clock(process.pid))
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        assert process.returncode == 0, f"{command}: {errors.read().decode(errors='replace')}"
    return Cost(wall, usage.ru_utime + usage.ru_stime, own_cpu)


def median_cost(*command, runs=5, **options):
    costs = [cost_of(*command, **options) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs)))


def footprint_of(*command, runs=1):
    """By time(1), since the peak that the kernel gives for our own child starts at our own."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        cost = median_cost("time", "-f", "%M", "-a", "-o", peaks.name, *command, runs=runs)
        return Footprint(cost.wall, max(map(int, peaks)) * 1024 / 1e6)


def bytes_in(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
