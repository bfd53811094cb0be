"""
tallyd at 4,999 Hz over a stream of 1 ms processes, flushing every 100 ms into a store of 256 KiB,
so that files rotate and are pruned all the time, while a reader reports on it each second. It runs
for 20 seconds, or for TALLY_SOAK_MINUTES. Peaks in the last third are set beside those in the
second.
"""

import os
import time

from harness import compile_program
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

MAX_SIZE = 256 << 10


def watch(daemon, seconds):
    """The peaks of heap, descriptors and disk, and the warnings that the reader gave."""
    readings, warnings = [], 0
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(1)
        warnings += len(daemon.info()["damage"])
        disk = daemon.status()["disk_used"]
        readings.append((daemon.heap_megabytes(), daemon.descriptors(), disk))
    return *map(max, zip(*readings)), warnings


def measure(figures, scratch):
    seconds = 60 * float(os.environ.get("TALLY_SOAK_MINUTES", 1 / 3))
    churn = compile_program("churn.c", scratch / "churn")
    with OwnCgroup() as cgroup, OwnDaemon(scratch / "store", cgroup) as daemon:
        daemon.start("-F", 4999, "--flush-interval", "100ms", "--max-size", MAX_SIZE)
        cgroup.start(churn, 10**9, 1000)
        heap, descriptors, disk, warnings = zip(*(watch(daemon, seconds / 3) for _ in range(3)))
        status = daemon.status()
        files = int(max(daemon.directory.glob("*.tally")).stem.split("-")[1])

    figures.value("samples", status["samples"], "")
    figures.value("files written", files, "")
    figures.value("samples lost", status["lost"], "", at_most=0)
    figures.value("warnings of damage", sum(warnings), "", at_most=0)
    figures.ratio("heap", heap[2], "before", heap[1], "MB", at_most=1.25)
    figures.ratio("descriptors", descriptors[2], "before", descriptors[1], "", at_most=1.25)
    figures.value("disk", max(disk) / 1024, "KiB", at_most=MAX_SIZE / 1024)
