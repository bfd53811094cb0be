"""The flame graph page of a generated profile: 1,000,000 samples spread evenly over 100,000 stacks
of 20,000 functions. Times are from an action to the next frame, in headless Chromium without a GPU,
and the median of five."""

import statistics

from bench.cost import footprint_of
from browser import Page, chromium
from harness import BUILD, TALLY, folded_stacks, run

ROUNDS = 5
TIMED = """const done = arguments[0], start = performance.now();
    %s;
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""
KEY = """document.getElementById("%s").dispatchEvent(
    new KeyboardEvent("keydown", {key: "%s", bubbles: true}))"""
SEARCH = """const box = document.getElementById("search");
    box.value = "parse"; box.dispatchEvent(new Event("input"))"""

# What is timed, the script that does it, and the most milliseconds that it may take.
ACTIONS = [
    ("zoom in", ";".join(KEY % ("graph", key) for key in ["ArrowDown"] * 3 + ["Enter"]), 100),
    ("zoom out", KEY % ("graph", "Escape"), 100),
    ("search", SEARCH, None),
    ("invert", KEY % ("graph", "2"), None),
    ("list the functions", KEY % ("graph", "3"), None),
    (
        "select a range of time",
        ";".join([KEY % ("graph", "1"), KEY % ("strip", "ArrowRight")]),
        None,
    ),
]
DRAWN = "return performance.getEntriesByName('drawn')[0].startTime"


def one_visit(driver, path):
    Page(driver, path)
    times = [driver.execute_script(DRAWN)]
    return times + [driver.execute_async_script(TIMED % script) for _, script, _ in ACTIONS]


def measure(figures, scratch):
    session, path = scratch / "session", scratch / "page.html"
    run(BUILD / "tests" / "bench" / "generate_stacks", session, 1_000_000, 100_000)
    cost = footprint_of(TALLY, "export", "-d", session, "--format", "html", "-o", path)
    figures.value("size of the page", path.stat().st_size / 1e6, "MB", at_most=5)
    figures.value("time to write it", cost.wall, "s")
    figures.value("memory to write it", cost.memory, "MB")

    stacks = folded_stacks(session)
    figures.value("distinct stacks", len(stacks), "", at_least=100_000)
    figures.value("frames in a stack", statistics.mean(map(len, stacks)) - 1, "")

    with chromium() as driver:
        opening, *others = map(
            statistics.median, zip(*(one_visit(driver, path) for _ in range(ROUNDS)))
        )
    figures.value("open and draw", opening, "ms", at_most=1000)
    for (what, _, most), milliseconds in zip(ACTIONS, others):
        figures.value(what, milliseconds, "ms", at_most=most)
