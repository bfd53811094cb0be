"""
Debian's javac, compiling 150 methods full of generics and lambdas, from its start. Slowdown is
measured as under unwind, over all the JVM's threads. The daemon then watches four such compilers.
"""

import subprocess

from daemon.runtimes.java.javas import write_sources
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

from bench.bench_daemon import total_megabytes
from bench.runtime_cost import measure_with_bpf, measure_without_privilege


def four_at_once(figures, scratch, javac):
    with OwnCgroup() as cgroup, OwnDaemon(scratch / "store", cgroup) as daemon:
        daemon.start("-F", 999)
        compilers = [cgroup.start(*javac) for _ in range(4)]
        heap = total = 0
        while compilers:
            heap, total = max(heap, daemon.heap_megabytes()), max(total, total_megabytes(daemon))
            try:
                compilers[-1].wait(0.25)
                compilers.pop()
            except subprocess.TimeoutExpired:
                continue
        figures.value("four JVMs: the daemon's heap", heap, "MB", at_most=32)
        figures.value("four JVMs: its total memory", total, "MB", at_most=64)


def measure(figures, scratch):
    javac = "javac", *write_sources(scratch, 6)
    measure_with_bpf(figures, scratch, "javac", "[java]", javac)
    measure_without_privilege(figures, scratch, "javac", javac)
    four_at_once(figures, scratch, javac)
