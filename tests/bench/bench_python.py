"""
`shop.py`, a Flask application with NumPy and asyncio, on CPython 3.12 for ten seconds, warm-up
included. Slowdown is measured as under unwind. Beside `py-spy record --native`, each profiler
attaches to the running process, and tally's CPU time includes that of its samples in the kernel.
The unprivileged cost is all of tally's CPU time and its interrupts, over the workload's CPU time.
`calls.py` does nothing but call and return. The workers are forks that serve pages in turn, and
all stay alive.
"""

import os
import subprocess

from daemon.runtimes.installed import conda_prefix
from daemon.runtimes.pythons import PROGRAMS
from daemon.runtimes.stored_stacks import stored_stacks
from harness import TALLY, WORKLOADS
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

from bench.bench_daemon import total_megabytes
from bench.bench_unwind import record_timed
from bench.cost import cost_of
from bench.runtime_cost import (
    interrupt_time,
    measure_with_bpf,
    measure_without_privilege,
    share_whole,
)

SECONDS = 10


def cpu_to_attach(shop, *profiler):
    with subprocess.Popen([*shop, str(SECONDS)], stdout=subprocess.PIPE) as workload:
        workload.stdout.readline()
        return cost_of(*profiler, "-p", workload.pid).cpu


def beside_py_spy(figures, scratch, shop):
    session = scratch / "attached"
    spy = (
        conda_prefix("pythons", "apps") / "bin/py-spy",
        "record",
        "--native",
        "-o",
        scratch / "spied.svg",
    )
    in_kernel = interrupt_time(scratch) + record_timed(scratch / "timed", 99, *shop, 2)[0]
    ours = cpu_to_attach(shop, TALLY, "record", "-d", session, "-F", 99)
    ours += stored_stacks(session).total() * in_kernel / 1e6
    peers = cpu_to_attach(shop, *spy, "-r", 99)
    figures.ratio("`shop.py`: CPU at 99 Hz", ours, "py-spy", peers, "s", at_most=1 / 10)


def many_workers(figures, scratch, shop):
    with OwnCgroup() as cgroup, OwnDaemon(scratch / "store", cgroup) as daemon:
        daemon.start("-F", 999)
        workers = cgroup.start(*shop, 0.05, 200, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        workers.stdout.readline()
        daemon.flush()
        figures.value("200 workers: the daemon's heap", daemon.heap_megabytes(), "MB", at_most=32)
        figures.value("200 workers: its total memory", total_megabytes(daemon), "MB", at_most=64)
        share = share_whole(daemon.directory, "[python]")
        figures.value("200 workers: whole and named stacks", share, "%", at_least=99)


def measure(figures, scratch):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    python = conda_prefix("pythons", "apps") / "bin/python"
    shop = python, WORKLOADS / "shop.py"
    measure_with_bpf(figures, scratch, "`shop.py`", "[python]", [*shop, SECONDS])
    beside_py_spy(figures, scratch, shop)
    measure_without_privilege(figures, scratch, "`shop.py`", [*shop, SECONDS])
    calls = python, PROGRAMS / "calls.py", 8000000, 64
    measure_without_privilege(figures, scratch, "`calls.py` with 64 threads", calls)
    many_workers(figures, scratch, shop)
