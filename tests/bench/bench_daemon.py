"""
tallyd as root, watching one cgroup. Its CPU time, with the kernel's in its BPF programs, is taken
at 49 Hz while `compile.cpp` is compiled twice at once. One such round and a flush warm it up, with
an empty cache and then again with a warm one. The steady share is the median of three spells of at
least 20 seconds.

For memory and disk it samples fast enough to gather the 176,400 stacks of a busy core-hour, which
fill its tables as that hour would. `slow_replay` then stores those at 49 a second, with a flush
every ten, and with new processes and threads each time that the workload would have run again. Heap
is resident anonymous memory at its peak. The total adds mapped files, rings and BPF maps.
"""

import contextlib
import os
import re
import statistics
import subprocess
import time

from bench.bench_unwind import timing_of_bpf_programs
from bench.cost import COMPILE, QUERY
from harness import BUILD, compile_program, run
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

LARGE = os.environ.get("TALLY_BENCH_LARGE") == "1"
CORE_HOUR = 3600 * 49
FAST = 8000


def descriptor_details(daemon):
    details = ""
    for path in daemon.proc("fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It closed that one meanwhile.
            details += path.read_text()
    return details


def bpf_seconds(daemon):
    """It grows only while BPF programs are being timed."""
    return sum(map(int, re.findall(r"run_time_ns:\s+(\d+)", descriptor_details(daemon)))) / 1e9


def cpu_with_bpf(daemon):
    return daemon.cpu_seconds() + bpf_seconds(daemon)


def total_megabytes(daemon):
    """Rings and mapped BPF maps are resident already; the other maps say what they lock."""
    status, mappings = daemon.proc_status(), daemon.proc("smaps").read_text()
    mapped = re.findall(r"bpf-map\n(?:.+\n)*?Rss: +(\d+)", mappings)
    maps = re.findall(r"map_type:.*?memlock:\s*(\d+)", descriptor_details(daemon), re.DOTALL)
    resident = int(status["VmRSS"].split()[0]) - sum(map(int, mapped))
    return (resident * 1024 + sum(map(int, maps))) / 1e6


def side_by_side(daemon, command):
    """Runs it twice at once, and gives the daemon's peak heap and total meanwhile."""
    jobs = [daemon.cgroup.start(*command, stdout=subprocess.DEVNULL) for _ in range(2)]
    heap = total = 0
    while any(job.poll() is None for job in jobs):
        heap = max(heap, daemon.heap_megabytes())
        total = max(total, total_megabytes(daemon))
        time.sleep(0.25)
    return heap, total


def warm_up(figures, daemon, cache):
    daemon.start()
    side_by_side(daemon, COMPILE)
    daemon.flush()
    figures.value(f"`compile.cpp`: CPU to start and warm up, {cache}", cpu_with_bpf(daemon), "s")


def own_cpu(figures, daemon):
    with timing_of_bpf_programs():
        warm_up(figures, daemon, "cold")
        daemon.stop()
        warm_up(figures, daemon, "warm")
        peaks, shares = [], []
        for _ in range(3):
            own, observed = cpu_with_bpf(daemon), daemon.cgroup.cpu_seconds()
            end = time.monotonic() + 20
            while time.monotonic() < end:
                peaks.append(side_by_side(daemon, COMPILE))
            shares.append((cpu_with_bpf(daemon) - own) / (daemon.cgroup.cpu_seconds() - observed))
    heap, total = map(max, zip(*peaks))
    share = 100 * statistics.median(shares)
    figures.value("`compile.cpp`: CPU, of that observed", share, "%", at_most=0.1)
    figures.value("`compile.cpp`: heap, in the first minute", heap, "MB", at_most=32)
    figures.value("`compile.cpp`: total memory, in the first minute", total, "MB", at_most=64)


def busy_hour(figures, daemon, name, command, disk_target):
    daemon.start("-F", FAST, "--flush-interval", "100ms")
    peaks = []
    while daemon.status()["samples"] < CORE_HOUR:
        peaks.append(side_by_side(daemon, command))
    daemon.stop()
    heap, total = map(max, zip(*peaks))
    figures.value(f"`{name}`: heap, over an hour's samples", heap, "MB", at_most=32)
    figures.value(f"`{name}`: total memory, over an hour's samples", total, "MB", at_most=64)
    replayed = run(BUILD / "tests/slow_replay", daemon.directory, FAST, f"{daemon.directory}-slow")
    figures.value(f"`{name}`: disk a core-day", float(replayed.stdout), "MB", at_most=disk_target)


def short_processes(figures, daemon, churn):
    count = 200000 if LARGE else 20000
    daemon.start()
    marks = []
    for part in count // 4, count - count // 4:
        run(*daemon.cgroup.command(churn, part, 0), timeout=3600)
        daemon.flush()
        marks.append((daemon.heap_megabytes(), daemon.descriptors()))
    (early_heap, early_open), (heap, descriptors) = marks
    what, peer = f"after {count:,} short processes", "after a quarter"
    figures.ratio(f"heap {what}", heap, peer, early_heap, "MB", at_most=1.25)
    figures.ratio(f"descriptors {what}", descriptors, peer, early_open, "", at_most=1.1)


def measure(figures, scratch):
    churn = compile_program("churn.c", scratch / "churn")
    parts = [
        (own_cpu,),
        (busy_hour, "compile.cpp", COMPILE, 50),
        (busy_hour, "query.sql", QUERY, 15),
        (short_processes, churn),
    ]
    for number, (part, *arguments) in enumerate(parts):
        with OwnCgroup() as cgroup, OwnDaemon(scratch / f"store{number}", cgroup) as daemon:
            part(figures, daemon, *arguments)
