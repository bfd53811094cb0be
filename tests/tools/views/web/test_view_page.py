"""The served page, in Chromium and in Firefox. Its figures are held to those of its commands."""

import contextlib
import functools
import json
import re
import shlex
import sys
import urllib.parse
from collections import Counter, defaultdict
from datetime import datetime

import pytest
from harness import WORKLOADS, record, tally, tally_json
from own_view import OwnView
from scripted import START, ScriptedSession

pytestmark = pytest.mark.heavy

ENTER, ESCAPE, RIGHT, DOWN = "\ue007\ue00c\ue014\ue015"
ODD_NAME = "it's <b>$(bold)*"
ROUNDING = 0.0501  # of a share that is shown with one decimal
SECOND_TRACK, THIRD_TRACK, FOURTH_TRACK = 80, 120, 157  # pixels down the timeline


@pytest.fixture(scope="module")
def browsers():
    """browsers("firefox") is its driver, started once."""
    import browser

    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(getattr(browser, name)()))


@pytest.fixture
def driver(request, browsers):
    return browsers(getattr(request, "param", "chromium"))


in_both_browsers = pytest.mark.parametrize("driver", ["chromium", "firefox"], indirect=True)


@pytest.fixture
def visit(driver):
    """visit(ARGUMENT...) starts tally view, and opens its page."""
    from browser import Page

    views, pages = [], []

    def start(*arguments, fragment=""):
        views.append(OwnView(*arguments))
        pages.append(Page(driver, views[-1].address, fragment))
        return pages[-1]

    yield start
    complaints = pages[-1].complaints()
    driver.get("about:blank")
    for view in views:
        view.stop()
    assert [text for text in complaints if "status of 4" not in text] == []


def state_of(page):
    return dict(urllib.parse.parse_qsl(page.fragment()[1:]))


def seconds_of(page, key="range"):
    return [int(time) / 1000 - START for time in state_of(page)[key].split("-")]


def run_shown(page, *more, index=0):
    return tally(*shlex.split(page.texts("#commands code")[index])[1:], *more).stdout


def shown_rows(page, index=0):
    return json.loads(run_shown(page, "--format", "json", index=index))["rows"]


def plain_name(label):
    return re.sub(r" \([^()]*:\d+\)$", "", label)


def assert_table_is_the_reports(page):
    """Gives the names, the hottest first."""
    page.choose("#show-functions")
    while page.find("#more").is_displayed() and page.texts("td.self")[-1][0] != "0":
        page.find("#more").click()
    samples, shares = Counter(), defaultdict(list)
    for amount, share, _, _, count, *_, name, _, _ in page.rows("#rows tr"):
        if amount not in ("0", "0 B"):
            samples[plain_name(name)] += int(count.replace(",", ""))
            shares[plain_name(name)].append(float(share[:-1]))
    reported_samples, reported_shares = Counter(), Counter()
    for row in shown_rows(page):
        reported_samples[row["symbol"]] += row["samples"]
        reported_shares[row["symbol"]] += row["percent"]
    assert samples == reported_samples
    for name, parts in shares.items():
        assert sum(parts) == pytest.approx(reported_shares[name], abs=ROUNDING * len(parts))
    return list(samples)


def drag_over_busy_time(page, session, comm):
    """From the first sample of that program to its last."""
    rows = tally_json("timeline", "-d", session, "--comm", comm, "--interval", "10ms")["rows"]
    busy = [index for index, row in enumerate(rows) if row["samples"]]
    page.drag_time(busy[0] / len(rows), min((busy[-1] + 1) / len(rows), 0.995))


def hottest_line(page):
    return page.rows("#listing .hottest")[0]


@pytest.fixture(scope="module")
def spikes(workload, tmp_path_factory):
    """A rest, optimised C++, a rest, Python, and a rest."""
    words = shlex.quote(str(workload("names/words.cpp", compiler="g++")))
    python = shlex.join([sys.executable, str(WORKLOADS / "signup.py"), "0.4"])
    script = f"sleep 0.2; {words}; sleep 0.2; {python}; sleep 0.1"
    return record(tmp_path_factory.mktemp("spikes") / "session", "sh", "-c", script)


@in_both_browsers
def test_from_a_spike_to_a_line_of_optimised_cpp(visit, spikes, disassembler):
    page = visit("-d", spikes)
    drag_over_busy_time(page, spikes, "words")
    assert not any("validate_email" in name for name in assert_table_is_the_reports(page))
    page.press("1", "/", "::add", ENTER)
    page.choose("#open")
    assert page.find("#symbol").text.startswith("text::Counter<")
    assert page.texts("#callers .function") == ["main"]
    callees = {row[2]: float(row[1][:-1]) for row in page.rows("#callees tr")}
    tree = shown_rows(page, 1)
    reported = {row["symbol"]: row["value"] for row in tree if row["depth"] == 1}
    assert callees == pytest.approx(
        {name: 100 * value / tree[0]["value"] for name, value in reported.items()}, abs=ROUNDING
    )

    _, share, *_, number, code = hottest_line(page)
    source = (WORKLOADS / "names/words.cpp").read_text().splitlines()
    assert code.split() == source[int(number) - 1].split()
    assert re.search(rf"^ *{share} .* {number} . ", run_shown(page, index=2), re.M)
    page.press("a")
    *_, address, instruction = hottest_line(page)
    assert re.search(rf" {address} .*{re.escape(instruction[4:])}", run_shown(page, index=2))


@in_both_browsers
def test_from_a_spike_to_a_line_of_python(visit, spikes):
    page = visit("-d", spikes)
    drag_over_busy_time(page, spikes, "python*")
    assert assert_table_is_the_reports(page)[0] == "fullmatch"
    page.press("4")
    page.choose("#callers button", "validate_email")
    assert "re.fullmatch(" in hottest_line(page)[-1]


@pytest.fixture(scope="module")
def lock(workload, tmp_path_factory):
    session = tmp_path_factory.mktemp("lock") / "session"
    return record(session, workload("staged_waits.c"), "lock", 300, options=["--off-cpu"])


@in_both_browsers
def test_waits_are_the_reports(root, visit, lock):
    page = visit("-d", lock)
    page.choose(".track", "Waits")
    page.choose("#legend button", "futex")
    page.choose("#idle")
    assert assert_table_is_the_reports(page)[0] == "lookup"
    page.press("4")
    assert "pthread_rwlock_rdlock" in hottest_line(page)[-1]


@pytest.fixture(scope="module")
def heap(workload, tmp_path_factory):
    session = tmp_path_factory.mktemp("heap") / "session"
    program = sys.executable, "-c", "kept = [bytes(1 << 20) for _ in range(50)]; bytes(90 << 20)"
    return record(session, *program, options=["--alloc"])


@in_both_browsers
def test_memory_is_the_reports(visit, heap):
    page = visit("-d", heap)
    assert "Heap" in page.texts(".track b")
    for event in "alloc-bytes", "peak-bytes":
        page.choose("#event option", event)
        assert run_shown(page).startswith(page.find("#total").text)
        assert assert_table_is_the_reports(page)


def test_dragging_on_a_track_shows_its_event_at_that_time(visit, host):
    page = visit("-d", host)
    assert page.texts("#legend button") == ["web.service", "db.service"]
    page.move("#strip", 0.39, 20).perform()
    assert page.texts("#tip p")[1] == "web.service0.96 CPUs"
    page.drag_time(0.652, 0.748, SECOND_TRACK)
    assert seconds_of(page) == [195, 225]
    assert page.find("#total").text == "13.5 s of off-cpu in 15 waits"
    assert page.find("#accuracy").text == "exact"
    page.press("z")
    page.drag_time(0.51, 0.56, SECOND_TRACK)
    assert seconds_of(page) == [210, 212]
    page.press("Z", "Z")
    assert "window" not in state_of(page)


def test_finding_opens_its_evidence_and_the_address_keeps_it(visit, host):
    page = visit("-d", host)
    findings = tally_json("explain", "-d", host)["findings"]
    for finding in findings:
        page.choose("#marks button", finding["kind"])
        assert page.texts("#evidence") == [finding["kind"] + finding["text"]]
        assert page.find("#symbol").text == finding["symbol"]
        total = page.find("#total").text
        assert tally(*shlex.split(finding["command"])[1:]).stdout.startswith(total)
    assert len(findings) == 2
    page.driver.refresh()
    page.settle().wait(lambda: page.find("#evidence").is_displayed())
    assert page.find("#total").text == total


def test_vital_signs_and_the_log_are_on_the_timeline(visit, tmp_path):
    web = "/system.slice/web.service"
    with ScriptedSession(tmp_path / "session") as script:
        script.fact("source", "daemon")
        script.sampling(0, 100)
        for second in range(0, 100, 5):
            script.add(second, ["main"], cgroup=web)
            script.vitals(second, second + 5, web, rss=(100 + second) * 10**6)
            script.vitals(second, second + 5, stalls=(1, 0, 0.5 * (second >= 50)))
        script.entry("crash", 70, (7, "<b>shop", web), signal=11)
    page = visit("-d", tmp_path / "session")
    assert page.texts(".track b") == ["CPU", "Waits", "Memory", "Pressure"]
    page.move("#strip", 0.62, THIRD_TRACK).perform()
    assert page.texts("#tip p")[1:] == ["web.service160 MB"]
    page.move("#strip", 0.62, FOURTH_TRACK).perform()
    assert [text[-3:] for text in page.texts("#tip p")] == ["30%", "20%", "10%"]
    page.wait(lambda: page.texts("#finding-count") == ["1 finding, 1 log entry"])
    page.choose("#marks button", "crash")
    assert "<b>shop (pid 7)" in page.find("#evidence").text
    assert seconds_of(page) == [40, 71] and state_of(page)["service"] == "web.service"


def test_filters_narrow_the_graph_and_the_tracks(visit, host):
    page = visit("-d", host, "--service", "db.service", "--until", "+100s", "--ignore", "none")
    assert page.texts("#legend button") == ["db.service"]
    assert assert_table_is_the_reports(page) == ["query", ODD_NAME]
    page.choose("#service option", "All")
    page.choose("#process option", "web")
    assert page.find("#total").text == "16.0 s of cpu-clock in 800 samples"
    page.choose("#process option", "db")
    assert page.texts("#legend button") == ["db.service"]
    assert page.texts(".chip span") == ["ignore none"]


def test_frames_menu_hides_and_folds(visit, host):
    page = visit("-d", host)
    page.move("#boxes", 0.5, 3.5 * 18).context_click().perform()
    page.choose("#frame-menu button", "Fold")
    assert assert_table_is_the_reports(page) == ["handle", "query", ODD_NAME]
    page.choose("#rows tr:nth-child(3) td:last-child button")
    page.choose("#frame-menu button", "Hide")
    assert assert_table_is_the_reports(page) == ["handle", "query"]
    page.choose(".chip", "fold")
    assert assert_table_is_the_reports(page) == ["memcpy", "query", "match"]


@in_both_browsers
def test_two_dragged_ranges_have_the_verdicts_of_diff(visit, host):
    page = visit("-d", host, fragment="#view=functions")
    page.drag_time(0.335, 0.432)
    page.drag_time(0.068, 0.265, shift=True)
    assert (seconds_of(page), seconds_of(page, "before")) == ([100, 130], [20, 80])
    verdicts = {row[-3]: row[2] for row in page.rows("#rows tr")}
    significant = [row["symbol"] for row in shown_rows(page) if row["significant"]]
    assert (
        [name for name in verdicts if verdicts[name] == "significant"] == significant == ["match"]
    )
    assert run_shown(page).startswith(page.find("#total").text.split(" (")[0].replace("→", "->"))


def test_keys_alone_select_compare_and_open_a_function(visit, host):
    page = visit("-d", host)
    page.press("r", *[RIGHT] * 8)
    page.press("b")
    page.press("[")
    assert (seconds_of(page), seconds_of(page, "before")) == ([105, 120], [75, 90])
    page.press("b", "1")
    page.press(DOWN, DOWN, DOWN, DOWN, "m", ENTER)
    assert page.find("#symbol").text == "validate"
    assert page.rows("#callees tr") == [["12.0 s", "100.0%", "match"]]


def test_two_sessions_are_compared(visit, host, tmp_path):
    with ScriptedSession(tmp_path / "before") as script:
        script.add(1, ["main", "query"], 100)
    page = visit(tmp_path / "before", host, fragment="#view=functions")
    assert page.texts("#commands code") == [f"tally diff {tmp_path / 'before'} {host}"]
    assert page.texts("td.function")[0] == shown_rows(page)[0]["symbol"] == "memcpy"


@in_both_browsers
def test_saved_view_needs_no_server(visit, spikes):
    from browser import Page

    def seen(page):
        return page.texts("#total, #symbol, #callers td, #listing td, #commands code")

    page = visit("-d", spikes, "--hide", "</script>$&")
    drag_over_busy_time(page, spikes, "python*")
    page.press("4")
    page.choose("#callers button", "validate_email")
    served, path = seen(page), page.driver.downloads / "tally.html"
    page.press("s")
    page.wait(lambda: path.exists() and path.read_text().endswith("</html>\n"))
    assert "token" not in re.sub(r'<script type="module">.*', "", path.read_text(), flags=re.S)
    saved = Page(page.driver, path)
    assert seen(saved) == served and not saved.find("#save").is_displayed()
    saved.press("5")
    assert saved.find("#chart-title").text.startswith("python")


def point_at(page, canvas, across, down):
    """ACROSS is a fraction of the time, which starts after the lanes' names."""
    width = page.find(canvas).rect["width"]
    page.move(canvas, (200 + across * (width - 200)) / width, down).perform()
    return page.details()


def lane(index):
    return 18 + 20 * index + 10


@in_both_browsers
def test_build_is_a_chart_of_its_processes(visit, tmp_path):
    with ScriptedSession(tmp_path / "session") as script:
        script.sampling(0, 10)
        script.wait(0, 10, ["main", "reap"], waker=("ld", ["main", "finish"]), pid=5, comm="make")
        for second in range(1, 5):
            script.add(second, ["main", "parse" if second < 3 else "emit"], 50, pid=9, comm="cc1")
        script.wait(5, 7, ["main", "load"], kind=6, pid=8, comm="ld")
        script.add(7, ["main", "link"], 50, pid=8, comm="ld")
    page = visit("-d", tmp_path / "session", fragment="#view=lanes")
    blocked = ["make pid 5", "blocked (futex) in reap", "woken by ld in finish"]
    assert point_at(page, "#states", 0.95, lane(0))[:3] == blocked
    assert point_at(page, "#states", 0.95, lane(1))[:2] == ["cc1 pid 9", "running 4.00 s"]
    assert point_at(page, "#states", 0.55, lane(2))[1] == "runnable (run queue) in load"
    assert point_at(page, "#bars", 0.25, 27)[:2] == ["parse", "1 s to 3 s (2.00 s)"]
    assert point_at(page, "#bars", 0.35, 27)[:2] == ["emit", "3 s to 5 s (2.00 s)"]
    page.press(DOWN)
    page.press(ENTER)
    assert page.find("#chart-title").text == "ld pid 8" and seconds_of(page) == [5, 8]
    assert point_at(page, "#bars", 0.9, 27)[0] == "link"


def test_timeline_follows_a_running_daemon(visit, daemon, workload):
    daemon.start()
    daemon.cgroup.start(workload("split.c"), 0.2).wait()
    page = visit("-d", daemon.directory)

    def until():
        return datetime.fromisoformat(shlex.split(page.texts("#commands code")[0])[-2])

    first = until()
    daemon.cgroup.start(workload("annotated.c"), 0.3).wait()
    page.actions().move_to_element(page.find("#title")).perform()
    page.wait(lambda: "annotated" in page.texts("#process option"))
    assert until() > first


def test_narrow_dark_window_shows_every_view_within_its_width(visit, host):
    page = visit("-d", host, fragment="#theme=dark")
    size = page.driver.get_window_size()
    page.driver.set_window_size(500, 800)
    try:
        for key in "12345":
            page.press(key)
            root = "document.documentElement"
            assert page.driver.execute_script(f"return {root}.scrollWidth <= {root}.clientWidth")
            assert page.find("#total").is_displayed() and page.find("#view").rect["height"] >= 400
    finally:
        page.driver.set_window_size(**size)


def test_range_without_samples_is_said(visit, host):
    page = visit("-d", host, fragment="#range=1000-2000")
    assert page.find("#empty").text.startswith("no samples from 1970")
    page.press(ESCAPE)
    assert page.find("#graph").is_displayed()


def test_session_without_times_has_no_timeline(visit, tmp_path):
    (tmp_path / "stacks").write_text("app;main;f 3\nworker;g 1\n")
    tally("import", tmp_path / "stacks", "-d", tmp_path / "session")
    page = visit("-d", tmp_path / "session")
    assert not page.find("#time").is_displayed() and not page.find("#show-lanes").is_displayed()
    page.choose("#process option", "worker")
    assert assert_table_is_the_reports(page) == ["g"]
