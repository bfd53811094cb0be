"""Reports on clang++ compiling compile.cpp, and on a generated day of 16 busy CPUs at 49 Hz.

perf's recording of the compile is `--call-graph dwarf,32768`, which is how it gets whole stacks,
and its report is told to print no stacks and to look up no inlined calls. perf unwinds when it
reports and tally while it records, so see [record](#record) for the two steps together. The
one-hour store is the first files of the day. Times are wall times, and medians of at least three
runs. TALLY_BENCH_LARGE=1 adds ten days.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, TALLY, record, run

from bench.cost import COMPILE, footprint_of, median_cost

START = 1_735_689_600
MINUTE, HOUR, DAY = 60, 3600, 86400


def between(since, until):
    return ["--since", f"@{START + since}", "--until", f"@{START + until}"]


def generate(store, days):
    """Writes the two halves at once, as two runs. Gives the number of samples."""
    length = days * DAY // 2

    def write_half(half):
        part = store.with_name(f"{store.name}-{half}")
        times = ["--start", f"@{START + half * length}", "--duration", length]
        command = [BUILD / "tests" / "generate_day", "-d", part, "--cpus", 16, "--seed", half]
        samples = json.loads(run(*command, *times, timeout=None).stdout)["samples"]
        for path in part.glob("*.tally"):
            path.rename(store / f"{half + 1:06}-{path.name.split('-')[1]}")
        return samples

    store.mkdir()
    with ThreadPoolExecutor() as pool:
        return sum(pool.map(write_half, [0, 1]))


def first_hour(store, days):
    hour = store.with_name(f"{store.name}-hour")
    hour.mkdir()
    files = sorted(store.iterdir())
    for path in files[: len(files) // (24 * days) + 1]:
        os.link(path, hour / path.name)
    return hour


def measure_store(figures, store, days):
    size = "a day" if days == 1 else f"{days} days"
    samples = generate(store, days)
    report = [TALLY, "report", "-d", store]

    minutes = between(25 * MINUTE, 35 * MINUTE)
    ours = median_cost(*report, *minutes)
    peer = median_cost(TALLY, "report", "-d", first_hour(store, days), *minutes)
    figures.ratio(f"ten minutes of {size}", ours.wall, "of an hour", peer.wall, "s", at_most=1.5)

    whole = footprint_of(*report, runs=3)
    figures.value(f"all of {size}, {samples:,} samples", whole.wall, "s")
    figures.value("peak memory of that report", whole.memory, "MB", at_most=256)
    timeline = median_cost(TALLY, "timeline", "-d", store, runs=3)
    figures.value(f"timeline of {size}", timeline.wall, "s")

    inclusive = footprint_of(*report, "--inclusive", *between(0, HOUR), runs=3)
    figures.value(f"inclusive report of an hour of {size}", inclusive.wall, "s")
    figures.value("peak memory of that report", inclusive.memory, "MB", at_most=256)


def measure(figures, scratch):
    session = record(scratch / "session", *COMPILE)
    data, stacks = scratch / "perf.data", ["-F", 999, "--call-graph", "dwarf,32768"]
    run("perf", "record", "-N", "-e", "cpu-clock", *stacks, "-o", data, *COMPILE)
    ours = median_cost(TALLY, "report", "-d", session, "--inclusive", "--limit", 0)
    perf_report = ["perf", "report", "--stdio", "--no-inline", "-g", "none", "-i", data]
    peer = median_cost(*perf_report, "--children", runs=3)
    name = "perf report --children"
    figures.ratio(
        "inclusive report of the compile", ours.wall, name, peer.wall, "s", at_most=1 / 10
    )

    for days in [1, 10] if os.environ.get("TALLY_BENCH_LARGE") == "1" else [1]:
        measure_store(figures, scratch / f"days-{days}", days)
