"""`tally view` on a generated day of 16 busy CPUs at 49 Hz, after `tally compact`.

TALLY_BENCH_LARGE=1 makes it ten days. The peer is an exact inclusive report of ten minutes. Times
are in headless Chromium without a GPU, and the median of three. The first picture counts from the
start of the server until the flame graph and all tracks are drawn. A drag counts from the release
of the button, at several zooms, and the slowest is shown. The queries are of random ranges from ten
seconds to the whole store, two at a time; TALLY_BENCH_QUERIES sets how many. Memory is the server's
own: the two commands that it may run for /api/ at once each have a reader's limit.
"""

import os
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from browser import Page, chromium
from harness import GENERATED_START, TALLY, generate_day, tally
from own_view import OwnView

from bench.bench_history import DAY, HOUR, MINUTE, ODD_START, between
from bench.cost import median_cost

ROUNDS = 3
DRAGS = [(0.31, 0.33), (0.2, 0.7)]
# Leaves in `lastDrag` the time from a release to the frame after the view was last busy.
TIME_DRAGS = """const view = document.getElementById("view");
    let released;
    addEventListener("pointerup", () => (released = performance.now()), true);
    new MutationObserver(() => {
        const start = released;
        if (!start || view.getAttribute("aria-busy") === "true") return;
        released = 0;
        const stop = () => (window.lastDrag = performance.now() - start);
        requestAnimationFrame(() => setTimeout(stop));
    }).observe(view, { attributes: true });"""


def time_drag(page, ends):
    page.driver.execute_script("window.lastDrag = 0")
    page.drag_time(*ends)
    page.wait(lambda: page.driver.execute_script("return lastDrag"))
    return page.driver.execute_script("return lastDrag") / 1000


def open_window(driver, view, length):
    start = (GENERATED_START + ODD_START) * 1000
    page = Page(driver, view.address, f"#window={start}-{start + length * 1000}" if length else "")
    page.wait(lambda: "Looking" not in page.texts("#finding-count")[0])
    driver.execute_script(TIME_DRAGS)
    return page


def time_first_picture(driver, store):
    start = time.monotonic()
    with OwnView("-d", store) as view:
        Page(driver, view.address)
        return time.monotonic() - start


def measure_page(figures, store, seconds, peer):
    with chromium() as driver:
        first = statistics.median(time_first_picture(driver, store) for _ in range(ROUNDS))
        drags = []
        with OwnView("-d", store) as view:
            for length in [None, *(n for n in (20 * MINUTE, 2 * HOUR, DAY) if n < seconds)]:
                page = open_window(driver, view, length)
                rounds = [[time_drag(page, ends) for ends in DRAGS] for _ in range(ROUNDS)]
                drags += map(statistics.median, zip(*rounds))
    figures.ratio("first picture", first, "ten minutes", peer, "s", at_most=2)
    figures.ratio("slowest drag", max(drags), "ten minutes", peer, "s", at_most=2)


def random_queries(count, seconds, busiest):
    choose = random.Random(1)
    kinds = [
        ("/page/profile", {}),
        ("/page/profile", {"times": "1"}),
        ("/page/profile", {"service": "shop", "fold": busiest}),
        ("/page/track", {"by": "service"}),
        ("/page/listing", {"symbol": busiest}),
        ("/api/report", {"limit": 20}),
    ]
    for _ in range(count):
        length = int(10 * (seconds / 10) ** choose.random())
        _, since, _, until = between(choose.randint(0, seconds - length), length)
        path, flags = choose.choice(kinds)
        yield path, dict(flags, since=since, until=until)


def measure_memory(figures, store, seconds):
    count = int(os.environ.get("TALLY_BENCH_QUERIES", 1000))
    with OwnView("-d", store) as view, ThreadPoolExecutor(2) as clients:
        busiest = view.json("/api/report", limit=1)["rows"][0]["symbol"]
        queries = random_queries(count, seconds, busiest)
        assert set(clients.map(lambda it: view.get(it[0], **it[1]).status, queries)) == {200}
        status = view.proc("status").read_text()
    peak, left = (int(re.search(rf"{key}:\s*(\d+)", status)[1]) for key in ("VmHWM", "VmRSS"))
    figures.value(f"peak memory through {count:,} queries", peak * 1024 / 1e6, "MB", at_most=512)
    figures.value("memory after them", left * 1024 / 1e6, "MB")


def measure_store(figures, store, seconds):
    exact = ["report", "-d", store, "--inclusive", "--exact", *between(ODD_START, 10 * MINUTE)]
    measure_page(figures, store, seconds, median_cost(TALLY, *exact).wall)
    measure_memory(figures, store, seconds)


def measure(figures, scratch):
    seconds = DAY * (10 if os.environ.get("TALLY_BENCH_LARGE") == "1" else 1)
    generate_day(scratch / "store", "--duration", seconds)
    tally("compact", "-d", scratch / "store")
    measure_store(figures, scratch / "store", seconds)
