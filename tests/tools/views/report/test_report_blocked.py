"""Blocked time: where it is charged, idle threads, and wall time."""

import pytest
from harness import folded_stacks, report_rows, tally
from scripted import LIBC, SLEEP, ScriptedSession

LOCK = ["main", "take_lock", (LIBC, "pthread_mutex_lock"), (LIBC, "futex_wait")]
POOL = ["main", "wait_for_work", (LIBC, "pthread_cond_wait")]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Ten seconds: half the pool never wakes, and the other half wakes only to exit."""
    path = tmp_path_factory.mktemp("blocked") / "session"
    with ScriptedSession(path) as script:
        script.sampling(0, 10)
        script.add(0, ["main", "work"], 300)
        script.add(0, LOCK, 500, waits=True, seconds=3)
        script.add(0, ["main", "rest", (LIBC, "nanosleep")], 10, waits=SLEEP, seconds=1)
        for tid in range(100, 132):
            script.add(9, POOL, tid % 2, tid=tid, comm="pool", waits=True, seconds=10)
    return path


def test_a_contended_lock_shows_above_an_idle_pool(session):
    text = tally("report", "-d", session, "--event", "off-cpu").stdout
    _, active, idle = [[line.split() for line in part.splitlines()] for part in text.split("\n\n")]
    assert active[2:] == [
        "75.0% 3.00 s 500 1 shop 7 futex shop take_lock".split(),
        "25.0% 1.00 s 10 1 shop 7 sleep shop rest".split(),
    ]
    assert idle[2:] == ["320 s 32 pool 100 futex shop wait_for_work".split()]


def test_a_bare_report_shows_cpu_time_and_then_blocked_time(session):
    text = tally("report", "-d", session).stdout
    assert text.index(" work\n") < text.index(" take_lock\n")


def test_json_has_the_usual_keys_and_all_the_time(session):
    rows = report_rows(session, "--event", "off-cpu")
    assert {row["symbol"]: row["value"] for row in rows} == {
        "wait_for_work": 320e9,
        "take_lock": 3e9,
        "rest": 1e9,
    }
    assert list(rows[0])[:6] == ["event", "image", "symbol", "samples", "value", "percent"]
    assert [row["idle_value"] for row in rows] == [0, 0, 320e9]


def test_waits_are_charged_to_the_program_in_every_view(session):
    options = ["--event", "off-cpu", "--by", "wait,symbol", "--tid", "7", "--image", "shop"]
    charged = {("futex", "take_lock"): 3e9, ("sleep", "rest"): 1e9}
    for more, field in [([], "value"), (["--inclusive"], "self_value")]:
        rows = report_rows(session, *options, *more)
        assert {(row["wait"], row["symbol"]): row[field] for row in rows if row[field]} == charged


def test_wall_time_of_a_thread_is_its_lifetime(session):
    rows = report_rows(session, "--event", "WALL", "--by", "tid")
    assert len(rows) == 33 and {(row["event"], row["value"]) for row in rows} == {("wall", 10e9)}


def test_folded_blocked_time_is_in_microseconds(session):
    stacks = folded_stacks(session, "--event", "off-cpu")
    assert stacks["shop", "main", "rest", "nanosleep"] == 1e6
    assert stacks["pool", "main", "wait_for_work", "pthread_cond_wait"] == 320e6


def test_a_hung_process_shows_where_it_is_stuck(tmp_path):
    with ScriptedSession(tmp_path / "s") as script:
        script.add(0, LOCK, 0, waits=True, seconds=0.5)
    text = tally("report", "-d", tmp_path / "s", "--event", "off-cpu").stdout
    assert "had not ended" in text and "Idle" not in text and text.endswith("take_lock\n")
