"""Reports on one run of clang++ on compile.cpp, recorded with stacks at 999 Hz by each profiler.

perf records with `--call-graph dwarf,32768`, and its reports are told to print no stacks. Its
report by line is stopped after 40 seconds, so those figures of perf's may be lower bounds. libc's
debug package is installed. The last row is for a perf recording without stacks.
"""

from harness import TALLY, record, run

from bench.cost import COMPILE, cost_of, footprint_of, median_cost

LIMIT_SECONDS = 40


def perf_record(output, *options):
    run("perf", "record", "-N", "-e", "cpu-clock", "-F", 999, *options, "-o", output, *COMPILE)
    return ["perf", "report", "--stdio", "--no-children", "-g", "none", "-i", output]


def measure(figures, scratch):
    report = [TALLY, "report", "-d", record(scratch / "session", *COMPILE), "--limit", 0]
    perf_report = perf_record(scratch / "stacks.data", "--call-graph", "dwarf,32768")

    by_symbol, peer = median_cost(*report), cost_of(*perf_report)
    figures.ratio("report by symbol", by_symbol.wall, "perf report", peer.wall, "s", at_most=1 / 5)

    ours = footprint_of(*report, "--by", "line", "--inclusive", runs=5)
    limited = f'timeout --foreground -s KILL {LIMIT_SECONDS} "$@" || [ $? = 137 ]'
    peer = footprint_of("sh", "-c", limited, "-", *perf_report, "--inline", "--sort", "srcline")
    name = "perf report --inline --sort srcline"
    figures.ratio("report by line, with inlines", ours.wall, name, peer.wall, "s", at_most=1 / 10)
    figures.ratio("peak memory of that report", ours.memory, name, peer.memory, "MB", at_most=1)

    peer = median_cost(*perf_record(scratch / "flat.data"), runs=3)
    figures.ratio("report by symbol", by_symbol.wall, "perf report, no stacks", peer.wall, "s")
