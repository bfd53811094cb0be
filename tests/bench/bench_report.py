"""Reports on clang++ compiling compile.cpp, and on a generated day of 16 busy CPUs at 49 Hz.

perf's recording of the compile is `--call-graph dwarf,32768`, which is how it gets whole stacks,
and its reports are told to print no stacks and to look up no inlined calls. The peer without stacks
is the same compile at 20 kHz. The one-hour store is the first files of the day.
TALLY_BENCH_LARGE=1 adds ten days.
"""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, TALLY, record, run

from bench.cost import COMPILE, cost_of, footprint_of, median_cost

START = 1_735_689_600
MINUTE, HOUR, DAY = 60, 3600, 86400


def between(since, until):
    return ["--since", f"@{START + since}", "--until", f"@{START + until}"]


def perf_recording(path, *options):
    """The command that reports on a new recording, and its number of samples."""
    told = run("perf", "record", "-N", "-e", "cpu-clock", *options, "-o", path, *COMPILE).stderr
    samples = int(re.search(r"\((\d+) samples\)", told)[1])
    return ["perf", "report", "--stdio", "--no-inline", "-g", "none", "-i", path], samples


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


def measure_store(figures, store, days, rate_with_stacks, rate_without):
    size = "a day" if days == 1 else f"{days} days"
    samples = generate(store, days)
    report = [TALLY, "report", "-d", store]

    minutes = between(25 * MINUTE, 35 * MINUTE)
    ours = median_cost(*report, *minutes)
    peer = median_cost(TALLY, "report", "-d", first_hour(store, days), *minutes)
    figures.ratio(f"ten minutes of {size}", ours.wall, "of an hour", peer.wall, "s", at_most=1.5)

    whole = footprint_of(*report, runs=3)
    figures.value(f"all of {size}, {samples:,} samples", whole.wall, "s")
    figures.value("its memory", whole.memory, "MB", at_most=256)
    each = 1e9 * whole.wall / samples
    figures.ratio("a sample", each, "perf report", 1e9 / rate_with_stacks, "ns", at_most=1 / 100)
    figures.ratio("a sample", each, "perf report, no stacks", 1e9 / rate_without, "ns")
    figures.value(f"timeline of {size}", cost_of(TALLY, "timeline", "-d", store).wall, "s")

    inclusive = footprint_of(*report, "--inclusive", *between(0, HOUR))
    figures.value(f"inclusive report of an hour of {size}", inclusive.wall, "s")
    figures.value("its memory", inclusive.memory, "MB", at_most=256)


def measure(figures, scratch):
    session = record(scratch / "session", *COMPILE)
    stacks = ["-F", 999, "--call-graph", "dwarf,32768"]
    perf_report, samples = perf_recording(scratch / "stacks.data", *stacks)
    ours = median_cost(TALLY, "report", "-d", session, "--inclusive", "--limit", 0)
    peer = cost_of(*perf_report, "--children")
    name = "perf report --children"
    figures.ratio(
        "inclusive report of the compile", ours.wall, name, peer.wall, "s", at_most=1 / 10
    )

    rate_with_stacks = samples / cost_of(*perf_report, "--no-children").wall
    perf_report, samples = perf_recording(scratch / "flat.data", "-F", 20000)
    rate_without = samples / cost_of(*perf_report).wall
    for days in [1, 10] if os.environ.get("TALLY_BENCH_LARGE") == "1" else [1]:
        measure_store(figures, scratch / f"days-{days}", days, rate_with_stacks, rate_without)
