"""
perf records clang++ on `compile.cpp` at 999 Hz with `--call-graph dwarf`. `tally import` and
`tally export --format folded --no-inline` together are timed against `perf script --no-inline` on
that file. Memory is the import's peak, on a recording of `chain` and on one eight times as long.
"""

import os

from bench.cost import COMPILE, footprint_of
from harness import TALLY, compile_program, run


def perf_record(path, *command, frequency):
    options = ["-q", "-N", "-e", "cpu-clock", "-F", frequency, "--call-graph", "dwarf"]
    run("perf", "record", *options, "-o", path, "--", *command)
    return path


def measure(figures, scratch):
    session = scratch / "session"
    data = perf_record(scratch / "perf.data", *COMPILE, frequency=999)
    figures.value("size of the perf.data", os.path.getsize(data) / 1e6, "MB")
    importing = footprint_of(TALLY, "import", data, "-d", session, runs=3)
    folding = footprint_of(
        TALLY, "export", "-d", session, "--format", "folded", "--no-inline", runs=3
    )
    peer = footprint_of("perf", "script", "--no-inline", "-i", data, runs=3)
    ours = importing.wall + folding.wall
    figures.ratio("import and export", ours, "perf script", peer.wall, "s", at_most=1 / 3)
    figures.ratio("memory", max(importing.memory, folding.memory), "perf script", peer.memory, "MB")

    chain = compile_program("chain.c", scratch / "chain")
    short, long = (
        footprint_of(
            TALLY, "import", perf_record(data, chain, seconds, frequency=4000), "-d", session
        )
        for seconds in (1, 8)
    )
    figures.ratio("memory, on 8 times the file", long.memory, "on 1", short.memory, "MB", 1.25)
