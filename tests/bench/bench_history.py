"""Reports on a generated day of 16 busy CPUs at 49 Hz, after `tally compact` and before thinning.

TALLY_BENCH_LARGE=1 makes it ten days. The peer is an exact inclusive report of ten minutes. Each
view is timed as text, with its default accuracy, on ranges that start at an odd second, and the
slowest range is shown. The margin is checked on inclusive shares above 1%, against exact reports.
TALLY_BENCH_RELEASE names the first release's `tally`, to compare exact reports with.
"""

import os
import re
import shutil

from harness import GENERATED_START, TALLY, generate_day, tally, tally_json

from bench.cost import cost_of, footprint_of, median_cost

MINUTE, HOUR, DAY = 60, 3600, 86400
YEAR, GIB, CPUS = 365 * DAY, 1 << 30, 16
ODD_START = 1237


def between(since, length):
    start = GENERATED_START + since
    return ["--since", f"@{start}", "--until", f"@{start + length}"]


def measure_views(figures, store, seconds, peer):
    page = store.with_name("page.html")
    report = ["report", "-d", store]
    busiest = tally_json(*report, "--limit", 1)["rows"][0]["symbol"]
    views = {
        "timeline": ["timeline", "-d", store],
        "flat report": report,
        "inclusive report": [*report, "--inclusive"],
        "tree": [*report, "--tree"],
        "callers": [*report, "--callers", busiest],
        "page": ["export", "-d", store, "--format", "html", "-o", page],
    }
    lengths = [n for n in (4 * MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, 3 * DAY) if n < seconds]
    ranges = [[], *(between(ODD_START, length) for length in lengths)]
    margins, memory, page_sizes = [0], [], []
    for name, words in views.items():
        walls = []
        for limits in ranges:
            cost = footprint_of(TALLY, *words, *limits, runs=3)
            walls.append(cost.wall)
            memory.append(cost.memory)
            if name == "page":
                page_sizes.append(page.stat().st_size / 1e6)
            else:
                said = " ".join(tally(*words, *limits).stdout.split())
                margins += map(float, re.findall(r"margin of ([\d.]+) points", said))
        figures.ratio(f"{name}, any range", max(walls), "ten minutes", peer, "s", at_most=2)
    figures.value("widest margin of those but the page", max(margins), "points", at_most=0.5)
    figures.value("peak memory of those", max(memory), "MB", at_most=256)
    figures.value("largest page", max(page_sizes), "MB", at_most=5)


def measure_margin(figures, store, ranges=8):
    errors = []
    for number in range(ranges):
        words = ["report", "-d", store, "--inclusive", *between(ODD_START + number * HOUR, 1500)]
        estimate = tally_json(*words, "--estimate")
        shares = {(row["image"], row["symbol"]): row["percent"] for row in estimate["rows"]}
        errors += [
            abs(shares.get((row["image"], row["symbol"]), 0) - row["percent"]) / estimate["margin"]
            for row in tally_json(*words, "--exact", "--threshold", 1)["rows"]
        ]
    within = 100 * sum(error <= 1 for error in errors) / len(errors)
    figures.value(f"of {len(errors):,} estimates, within the margin", within, "%", at_least=95)
    figures.value("largest error, in margins", max(errors), "")


def measure_exact(figures, store, release):
    """The first release reads these files once they claim its version."""
    old = store.with_name("version1")
    old.mkdir()
    for path in sorted(store.glob("*.tally"))[:10]:
        with open(shutil.copy(path, old), "r+b") as file:
            file.seek(8)
            file.write(b"\x01")
    words = ["report", "-d", old, "--inclusive", "--format", "csv"]
    ours, theirs = (median_cost(program, *words, runs=3).wall for program in (TALLY, release))
    figures.ratio("exact inclusive, 20 minutes", ours, "first release", theirs, "s", 1 / 3)


def whole_hours_in(size, store, seconds):
    """Beside a year of summaries, by the sizes in STORE and the shares that thinning gives."""
    files = list(store.glob("*.tally"))
    rates = [sum(path.stat().st_size for path in files) / seconds]
    length, summary_size = 4 * seconds / len(files), 0
    while length <= YEAR / 8:
        sizes = [path.stat().st_size for path in store.glob(f"*-{len(rates)}.summary")]
        summary_size = max(sizes, default=summary_size)
        rates.append(summary_size / length)
        length *= 4

    def size_with(whole):
        reach, total = whole, whole * rates[0] + YEAR * rates[-1]
        for rate in rates[1:-1]:
            reach = min(reach + whole * rates[0] / 6 / rate, YEAR)
            total += reach * rate
        return total

    return max(whole for whole in range(0, 2 * DAY, MINUTE) if size_with(whole) <= size) / HOUR


def measure_store(figures, store, seconds):
    share = 100 * cost_of(TALLY, "compact", "-d", store).cpu / (CPUS * seconds)
    figures.value("summarising, of the CPU time described", share, "%", at_most=0.01)
    hours = whole_hours_in(GIB, store, seconds)
    figures.value("hours that stay whole when 1 GiB holds a year", hours, "", at_least=12)

    exact = ["report", "-d", store, "--inclusive", "--exact", *between(ODD_START, 10 * MINUTE)]
    peer = median_cost(TALLY, *exact).wall
    measure_views(figures, store, seconds, peer)
    explaining = median_cost(TALLY, "explain", "-d", store, *between(0, DAY)).wall
    figures.ratio("explaining a steady day", explaining, "ten minutes", peer, "s", at_most=4)
    measure_margin(figures, store)
    if release := os.environ.get("TALLY_BENCH_RELEASE"):
        measure_exact(figures, store, release)


def measure(figures, scratch):
    seconds = DAY * (10 if os.environ.get("TALLY_BENCH_LARGE") == "1" else 1)
    generate_day(scratch / "store", "--duration", seconds)
    measure_store(figures, scratch / "store", seconds)
