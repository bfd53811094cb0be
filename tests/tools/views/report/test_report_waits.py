"""Waits over their time, who ended them, and which are idle."""

import random

import pytest
from harness import report_rows, tally, tally_json
from scripted import (
    CHILD,
    DISK,
    FUTEX,
    LIBC,
    OTHER,
    RUN_QUEUE,
    SLEEP,
    SOCKET,
    START,
    THROTTLED,
    ScriptedSession,
)

MUTEX = ["main", "lookup", (LIBC, "pthread_mutex_lock")]
POOL = ["main", "next_job", (LIBC, "pthread_cond_wait")]
JANITOR = ("janitor", ["main", "compact_cache", (LIBC, "pthread_mutex_unlock")])
WAITS = ["--event", "off-cpu"]


def between(since, until):
    return ["--since", f"@{START + since}", "--until", f"@{START + until}"]


def seconds(session, *options, key="symbol"):
    return {row[key]: row["value"] / 1e9 for row in report_rows(session, *options)}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """As the daemon stores it: 20 s with a lock, a disk, a full run queue and an idle pool."""
    path = tmp_path_factory.mktemp("waits") / "session"
    with ScriptedSession(path, waits_on_request=True) as script:
        script.fact("unwinder", "bpf")
        script.sampling(0, 20)
        script.add(0, ["main", "work"], 50)
        for tid in (11, 12, 13):
            script.wait(tid - 9, 11, MUTEX, waker=JANITOR, tid=tid, comm=f"web-{tid}")
        script.wait(12, 14, ["main", "save", (LIBC, "fsync")], DISK)
        script.wait(15, 16, ["main", "work"], RUN_QUEUE, waker=("hog", []))
        for tid in range(100, 150):
            script.wait(0, 20, POOL, ended=False, tid=tid, comm="pool")
    return path


def test_a_waker_gets_the_part_of_a_wait_that_was_stored_before_its_end(tmp_path):
    with ScriptedSession(tmp_path, waits_on_request=True) as script:
        script.sampling(0, 60)
        script.wait(1, 41, MUTEX, ended=False)
        script.wait(41, 42, MUTEX, waker=JANITOR, began=1)
    text = tally("report", "-d", tmp_path, *WAITS).stdout
    assert "waited 41.0 s in lookup, released by janitor in compact_cache." in text


def test_a_waker_gets_no_other_wait_for_what_the_range_cuts_off(tmp_path):
    with ScriptedSession(tmp_path, waits_on_request=True) as script:
        script.sampling(0, 60)
        script.wait(1, 41, MUTEX, waker=JANITOR)
        for second in range(41, 50):
            script.wait(second, second + 1, MUTEX)
    text = tally("report", "-d", tmp_path, *WAITS, "--since", "+40s").stdout
    assert "waited 10.0 s in lookup." in text


def test_info_and_archive_tell_waits_from_samples(host, tmp_path):
    assert "With -e    off-cpu\n" in tally("info", "-d", host).stdout
    assert "With -e" not in tally("info", "-d", host, *WAITS).stdout
    said = tally("archive", "-d", host, "-o", tmp_path / "archive").stderr
    assert "wrote 50 samples and 5 waits" in said


def test_the_default_view_says_who_waited_for_whom(host):
    text = tally("report", "-d", host, *WAITS).stdout
    assert "3 threads waited 24.0 s in lookup, released by janitor in compact_cache." in text
    first = "88.9% 24.0 s 3 9.00 s 3 web-11 11 futex shop lookup janitor in compact_cache"
    assert first.split() in [line.split() for line in text.splitlines()]
    assert text.index("save") < text.index("Idle") < text.index("next_job")
    in_queue = tally("report", "-d", host, "--wait", "run-queue").stdout
    assert "1 thread waited 1.00 s for a CPU in work, while hog ran." in in_queue


def test_a_lock_that_was_handed_on_is_put_down_to_its_holder(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.wait(0, 3, MUTEX, waker=JANITOR, tid=10)
        for tid in range(11, 19):
            script.wait(0, 3, MUTEX, waker=("web", MUTEX), tid=tid)
    text = tally("report", "-d", tmp_path, *WAITS).stdout
    assert "9 threads waited 27.0 s in lookup, released by janitor in compact_cache." in text
    assert seconds(tmp_path, "--by", "waker", key="waker") == {"web": 24, "janitor": 3}


def test_a_thread_in_the_standard_library_is_not_named_by_its_interpreter(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.wait(0, 1, [("/usr/bin/vm", "start"), *script_stack("[java]", PARK)])
    assert list(seconds(tmp_path, *WAITS)) == ["jdk.internal.misc.Unsafe.park"]


def test_wakers_are_keys(host):
    row = report_rows(host, "--by", "waker,waker_symbol,waker_pid")[0]
    assert (row["waker"], row["waker_symbol"], row["waker_pid"]) == ("janitor", "compact_cache", 99)
    assert (row["value"], row["samples"], row["longest"]) == (24e9, 3, 9e9)


def test_the_middle_of_a_wait_is_a_wait(host):
    (row,) = report_rows(host, *WAITS, *between(6, 8))
    assert (row["symbol"], row["value"], row["samples"], row["longest"]) == ("lookup", 6e9, 3, 9e9)


def test_idle_waits_show_only_on_request(host):
    assert seconds(host) == {"work": 1}
    assert seconds(host, *WAITS) == {"lookup": 24, "save": 2, "work": 1}
    assert seconds(host, "--idle")["next_job"] == 1000
    assert seconds(host, "--event", "wall", "--by", "comm", key="comm")["pool"] == 1000
    assert "idle (--idle" in tally("report", "-d", host, *WAITS, "--tree").stdout
    assert "next_job" not in tally("export", "-d", host, *WAITS, "--format", "folded").stdout


@pytest.mark.parametrize("typed", ["disk,run-queue", " Disk , RUN QUEUE,", "run_queue,disk"])
def test_kinds_of_wait_select(host, typed):
    assert seconds(host, "--wait", typed) == {"save": 2, "work": 1}


def test_an_unknown_kind_is_refused_with_the_list(host):
    assert "socket-or-pipe" in tally("report", "-d", host, "--wait", "lock", status=2).stderr


def test_the_timeline_has_the_threads_that_waited_at_once(host):
    rows = tally_json("timeline", "-d", host, *WAITS, "--interval", "1s")["rows"]
    assert [row["rate"] for row in rows[:17]] == [0, 0, 1, 2, *[3] * 7, 0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize("seed", range(2))
def test_any_range_has_just_its_part_of_each_wait(tmp_path, seed):
    choose = random.Random(seed)
    waits = sorted(sorted(choose.sample(range(1500), 2)) for _ in range(30))
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 1500)
        for tid, (since, until) in enumerate(waits, 1):
            script.wait(since, until, MUTEX, tid=tid)
            script.flush()
    for _ in range(4):
        start, end = sorted(choose.sample(range(1500), 2))
        parts = {tid: min(end, b) - max(start, a) for tid, (a, b) in enumerate(waits, 1)}
        expected = {tid: part for tid, part in parts.items() if part > 0}
        options = [*WAITS, *between(start, end)]
        assert seconds(tmp_path, *options, "--by", "tid", key="tid") == expected
        rows = tally_json("timeline", "-d", tmp_path, *options)["rows"]
        assert sum(row["value"] or 0 for row in rows) == sum(expected.values()) * 1e9


def script_stack(image, *names):
    """Each name is NAME|FILE."""
    frames = [(image, f"{name}|1|2") for name in names]
    return [*frames, ("/usr/bin/vm", "vm_acquire_lock"), (LIBC, "sem_wait")]


EPOLL, READ = (LIBC, "epoll_wait"), (LIBC, "read")
CONDITION, NAP = (LIBC, "pthread_cond_wait"), (LIBC, "clock_nanosleep")
THREADING = "/usr/lib/python3.11/threading.py"
PARK = "jdk.internal.misc.Unsafe.park|Unsafe.java"
EXIT = ("shop", ["main", (LIBC, "_exit")])
# The stack, its kind, its waker (True for any), and the function that it shows as if not idle.
CASES = [
    (["main", "LockAcquireExtended", "WaitEventSetWait", EPOLL], SOCKET, False, "WaitEventSetWait"),
    (["main", "secure_read", "WaitEventSetWait", EPOLL], SOCKET, True, None),
    (["main", "take_turn", EPOLL], SOCKET, True, "take_turn"),
    (["main", "serve", EPOLL], SOCKET, False, None),
    (["main", "ask_database", READ], SOCKET, False, "ask_database"),
    (["main", "serve", (LIBC, "accept4")], SOCKET, True, None),
    (["main", "_ZN5Cache7tryLockEv", READ], SOCKET, False, "Cache::tryLock"),
    (["main", "read_block", CONDITION], FUTEX, False, None),
    (["main", "get_result", CONDITION], FUTEX, True, "get_result"),
    ([(LIBC, "start_thread"), "serve", CONDITION], FUTEX, True, None),
    (["main", "get_result", CONDITION], FUTEX, EXIT, None),
    (script_stack("[java]", "java.lang.ref.Handler.run|H.java"), FUTEX, True, None),
    (
        script_stack("[java]", "shop.Tick.run|T.java", "java.lang.Thread.sleep|T"),
        FUTEX,
        False,
        None,
    ),
    (["main", "?1", CONDITION], FUTEX, True, None),
    (["main", "retry_later", NAP], SLEEP, False, "retry_later"),
    (["main", NAP], SLEEP, False, None),
    (["main", "build", (LIBC, "wait4")], CHILD, True, "build"),
    ([("[kernel]", "kthread"), ("[kernel]", "kswapd")], OTHER, True, None),
    (["main", "pool_worker", (LIBC, "fsync")], DISK, False, "pool_worker"),
    (["main", "event_loop"], THROTTLED, False, "event_loop"),
    (script_stack("[python]", "worker|app.py"), FUTEX, False, "worker"),
    (script_stack("[python]", "run|app.py", f"Condition.wait|{THREADING}"), FUTEX, True, None),
    (script_stack("[java]", "shop.Pool.run|Pool.java", PARK), FUTEX, True, None),
    (
        script_stack("[java]", "shop.Cart.add|Cart.java", "java.util.Sync.acquire|S.java", PARK),
        FUTEX,
        False,
        "shop.Cart.add",
    ),
]


def test_the_idle_rule(tmp_path):
    with ScriptedSession(tmp_path, waits_on_request=True) as script:
        script.fact("unwinder", "bpf")
        for case, (stack, kind, woken, _) in enumerate(CASES):
            script.wait(
                0, 5, stack, kind, waker=JANITOR if woken is True else woken, tid=100 + case
            )
    expected = {100 + case: shown for case, (*_, shown) in enumerate(CASES) if shown}
    rows = report_rows(tmp_path, *WAITS, "--by", "tid,symbol")
    assert {row["tid"]: row["symbol"] for row in rows} == expected
    edited = report_rows(tmp_path, *WAITS, "--by", "tid", "--native", "--hide", "*ock*")
    assert {row["tid"] for row in edited} == set(expected)


def test_a_wait_that_grew_a_thousandfold_is_no_noise(tmp_path):
    for side, length in ("before", 0.007), ("after", 8):
        for _ in range(3):
            with ScriptedSession(tmp_path / side) as script:
                for tid in range(11, 15):
                    script.wait(0, length, MUTEX, tid=tid)
    rows = tally_json("diff", tmp_path / "before", tmp_path / "after", *WAITS)["rows"]
    assert (rows[0]["symbol"], rows[0]["significant"]) == ("lookup", True)
