"""The daemon's code for vital signs alone, for five minutes, on 200 services of one process each.

The cost of its schedule of ticks and flushes is measured at the same time, and taken off. The size
is that of a closed file. Run it as root.
"""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, compile_program
from libsample.store.format_reader import SampleFile
from own_cgroup import OwnCgroup

from bench.cost import cost_of

SERVICES, SECONDS = 200, 300


def read_vitals(directory, *cgroup):
    """Its CPU time, and the file that it wrote."""
    cpu = cost_of(BUILD / "tests" / "read_vitals", directory, SECONDS, *cgroup).cpu
    return cpu, next(directory.glob("*.tally"))


def measure(figures, scratch):
    program = compile_program("breathes.c", scratch / "breathes")
    with OwnCgroup() as parent, contextlib.ExitStack() as stack, ThreadPoolExecutor() as pool:
        for _ in range(SERVICES):
            stack.enter_context(OwnCgroup(parent.path)).start(program)
        without = pool.submit(read_vitals, scratch / "without")
        cpu, file = read_vitals(scratch / "with", parent.name)
        base_cpu, base_file = without.result()
    figures.value("CPU time, of one core", 100 * (cpu - base_cpu) / SECONDS, "%", at_most=0.05)
    size = file.stat().st_size - base_file.stat().st_size
    figures.value("stored in a day", size * 86400 / SECONDS / 1e6, "MB", at_most=10)
    readings = sum(cgroup != "" for cgroup, *_ in SampleFile(file).readings)
    figures.value(
        "time between the readings of a quiet service", SERVICES * SECONDS / readings, "s"
    )
