"""tally explain on a made-up host, whose incidents are known to the second."""

import re
import shlex

import pytest
from harness import generate_day, tally, tally_json
from scripted import DISK, LIBC, OTHER, RUN_QUEUE, SOCKET, START, ScriptedSession

VM = "/usr/bin/vm"
WEB = dict(pid=10, comm="gunicorn", cgroup="/system.slice/web.service", exe=VM)
DATABASE = dict(pid=20, comm="db", cgroup="/system.slice/db.service", exe="/opt/db")
HANDLE = [(VM, "main"), ("[python]", "handle|/srv/web.py|1|2"), (VM, "interpret")]
REGEX = [
    *HANDLE,
    ("[python]", "validate_email|/srv/web.py|5|6"),
    ("[python]", "match|/usr/lib/python3.11/re/__init__.py|163|166"),
    (VM, "sre_match"),
]
POLL = ["wait_for_events", (LIBC, "epoll_wait")]


def write_host(path, seconds):
    """A slow regex from 40 to 50 s, a lock from 300 to 308 s, and slow writes from 500 s on."""
    with ScriptedSession(path) as script:
        script.sampling(0, seconds)
        for second in range(seconds):
            script.add(second, [*HANDLE, ("[python]", "render|/srv/web.py|9|9")], 8, **WEB)
            script.add(second, ["main", "query"], 5 + second % 3, **DATABASE)
            if second % 20 == 7:
                script.add(second, ["main", "vacuum"], 50, **DATABASE)
            if 40 <= second < 50:
                script.add(second, REGEX, 40, **WEB)
            for tid in range(21, 25):
                place = "lock_table" if 300 <= second < 308 else "fetch_remote_rows"
                stack = ["main", "query", place, *POLL]
                script.add(second, stack, waits=SOCKET, seconds=0.9, tid=tid, **DATABASE)
            if second >= 500:
                stack = ["main", "write_log", (LIBC, "fsync")]
                script.add(second, stack, waits=DISK, seconds=0.5, **DATABASE)
    return path


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("explain") / "session", 590)


def findings_in(session, *options):
    return tally_json("explain", "-d", session, *options)["findings"]


def outline(finding):
    times = finding["start"] - START, finding["end"] - START
    return finding["kind"], finding["service"], finding["symbol"], *times


def test_each_incident_is_found_with_its_own_function_and_the_largest_is_first(host):
    assert list(map(outline, findings_in(host))) == [
        ("wait", "db.service", "write_log", 500, 590),
        ("wait", "db.service", "lock_table", 300, 308),
        ("cpu", "web.service", "validate_email", 40, 50),
    ]


def test_sentences_say_how_much(host):
    writes, lock, regex = (finding["text"] for finding in findings_in(host))
    assert " on  db.service: 1 thread waited 45.0 s for the disk in write_log" in writes
    assert lock.endswith("4 threads waited 28.8 s in lock_table (usually none)")
    assert regex.endswith("validate_email took 0.80 CPUs (usually none)")
    assert lock in " ".join(tally("explain", "-d", host).stdout.split("\n"))


def test_each_command_shows_the_function(host):
    for finding in findings_in(host):
        assert finding["symbol"] in tally(*shlex.split(finding["command"])[1:]).stdout


@pytest.mark.parametrize(
    "options, symbols",
    [
        (f"--at @{START + 304}", ["lock_table"]),
        ("--at +3m", []),
        ("--since +35s --until +1m", ["validate_email"]),
        ("--since +550s", ["write_log"]),
        ("--service web", ["validate_email"]),
    ],
)
def test_a_moment_or_a_selection_narrows_it_and_keeps_the_baseline(host, options, symbols):
    assert [finding["symbol"] for finding in findings_in(host, *options.split())] == symbols


def write_logged_host(path):
    """Ten minutes, in which the log and the vital signs show what samples alone do not."""
    web, database, cron, backup = (f"/{name}.service" for name in ("web", "db", "cron", "backup"))
    with ScriptedSession(path) as script:
        script.fact("log", "whole")
        script.sampling(0, 600)
        script.entry("throttled", 0, (0, "", cron), 600, amount=100 * 10**9)
        for now in range(600):
            script.add(now, ["main", "serve"], 10, cgroup=web)
            if now % 60 == 10:
                script.entry("forks", now, (8, "sh", cron), now + 5, 900)
            if 100 <= now < 106:
                script.add(now, ["main", "compress"], 50, cgroup=backup)
            if 400 <= now < 420:
                stack = ["main", "commit", (LIBC, "fsync")]
                script.add(now, stack, waits=DISK, seconds=0.8, cgroup=database)
            if now % 3 == 0:
                leaked = min(max(now - 200, 0), 60) * 2_000_000
                cached = 80_000_000 * (300 <= now < 309)
                script.vitals(now, now + 3)
                script.vitals(now, now + 3, web, rss=100_000_000 + leaked)
                script.vitals(now, now + 3, database, rss=100_000_000 + cached)
                script.vitals(now, now + 3, backup, written=3 * 40_960_000 * (399 <= now < 420))
        script.entry("killed", 106, (9, "backup", backup), signal=9, other=(5, "pkill", cron))
        script.entry("killed", 150, (9, "helper", web), signal=15, other=(5, "timeout", web))
        script.entry("forks", 340, (7, "web", web), 345, 1500)
        script.entry("crash", 500, (7, "web", web), signal=11)
        script.entry("throttled", 520, (0, "", web), 550, amount=12 * 10**9)
    return path


@pytest.fixture(scope="module")
def logged_host(tmp_path_factory):
    return write_logged_host(tmp_path_factory.mktemp("explain") / "session")


def test_the_log_is_ranked_with_the_rises_and_its_routine_is_left_out(logged_host):
    assert [outline(finding)[:3] for finding in findings_in(logged_host)] == [
        ("crash", "web.service", None),
        ("wait", "db.service", "commit"),
        ("throttled", "web.service", "serve"),
        ("cpu", "backup.service", "compress"),
        ("memory", "web.service", None),
        ("wait", "backup.service", None),
        ("forks", "web.service", None),
        ("killed", "backup.service", None),
    ]


def test_vital_signs_show_a_leak_and_who_used_the_disk(logged_host):
    texts = {(f["kind"], f["service"]): f["text"] for f in findings_in(logged_host)}
    assert re.search(r"resident memory grew by 1[12]\d MB$", texts["memory", "web.service"])
    assert texts["wait", "db.service"].endswith(", while backup.service wrote 41.0 MB/s")
    assert texts["wait", "backup.service"].endswith("it wrote 39.1 MB/s, far more than usual")
    (alone,) = findings_in(logged_host, "--service", "db")
    assert alone["text"] == texts["wait", "db.service"]


def test_commands_of_the_logs_findings_run(logged_host):
    for finding in findings_in(logged_host):
        assert "othing" not in tally(*shlex.split(finding["command"])[1:]).stdout


def test_a_steady_host_has_nothing_unusual(tmp_path):
    generate_day(tmp_path, "--cpus", 4, "--busy", 30, "--duration", "10m")
    assert findings_in(tmp_path) == []
    assert "Nothing was unusual" in tally("explain", "-d", tmp_path).stdout


def test_starved_services_come_after_the_hog_and_only_the_worst_are_told(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 90)
        for second in range(90):
            script.add(second, ["main", "serve"], 5 + 15 * (second >= 55), cgroup="/victim0")
            if 60 <= second < 70:
                script.add(second, ["main", "spin"], 90, cgroup="/hog")
                script.add(second, ["main", "spin"], waits=RUN_QUEUE, seconds=20, cgroup="/hog")
                for n in range(5):
                    who = dict(waits=RUN_QUEUE, seconds=15 - n, cgroup=f"/victim{n}")
                    script.add(second, ["main", "serve"], **who)
    found = [(finding["kind"], finding["service"]) for finding in findings_in(tmp_path)]
    assert found[0] == ("cpu", "hog")
    assert sorted(s for kind, s in found if kind == "wait") == ["victim0", "victim1", "victim2"]


def test_an_idle_thread_whose_stack_was_lost_is_no_finding(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 60)
        for second in range(60):
            script.add(second, ["main", "serve"], 5)
            stack = ["main", "wait_for_work"] if second < 50 else [("[kernel]", "futex_wait")]
            script.add(second, stack, waits=True, seconds=1, truncated=second >= 50)
    assert findings_in(tmp_path) == []


def test_waits_that_have_no_stack_at_all_are_no_finding(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 60)
        for second in range(60):
            script.add(second, ["main", "serve"], 5)
            if second >= 50:
                script.add(second, [], waits=OTHER, seconds=1, truncated=True)
    assert findings_in(tmp_path) == []


def test_a_spike_is_told_once_and_before_its_client(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 200)
        for second in range(200):
            script.add(second, ["main", "query"], 5, **DATABASE)
            if 60 <= second < 150:
                script.add(second, REGEX, 45 if 130 <= second < 145 else 15, **WEB)
                script.add(second, ["main", "ask", (LIBC, "recv")], waits=SOCKET, seconds=1)
    assert [finding["symbol"] for finding in findings_in(tmp_path)] == ["validate_email", "ask"]


@pytest.mark.parametrize("start, kinds", [(60, ["crash", "memory"]), (118, ["crash"])])
def test_memory_that_a_crash_touches_is_no_leak(tmp_path, start, kinds):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 180)
        for now in range(180):
            script.add(now, ["main", "serve"], 10, cgroup="/web")
            grown = 200_000_000 * min(max(now - start, 0) / (120 - start), 1)
            script.vitals(now, now + 1)
            script.vitals(now, now + 1, "/web", rss=100_000_000 + round(grown))
        script.entry("crash", 119, (7, "web", "/web"), until=120, signal=11)
    assert [finding["kind"] for finding in findings_in(tmp_path)] == kinds


@pytest.mark.parametrize("until, kinds", [(900, ["memory"]), (400, [])], ids=["leak", "warm-up"])
def test_growth_from_the_start_is_a_finding_unless_it_levels_off(tmp_path, until, kinds):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 900)
        for now in range(0, 900, 3):
            script.add(now, ["main", "serve"], 10, cgroup="/web")
            script.vitals(now, now + 3)
            script.vitals(now, now + 3, "/web", rss=50_000_000 + 400_000 * min(now, until))
    assert [finding["kind"] for finding in findings_in(tmp_path)] == kinds


def test_a_slower_deploy_is_not_told_again_after_a_dip(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 900)
        for now in range(900):
            program = "/srv/web#buildb2" if now >= 100 else "/srv/web#builda1"
            script.add(now, [(program, "main"), (program, "serve")], 5)
            if now >= 100 and not 200 <= now < 700:
                script.add(now, [(program, "main"), (program, "validate")], 20)
            elif now >= 100:
                script.add(now, [(program, "main"), (program, "validate")], 12)
    assert [outline(finding)[:3] for finding in findings_in(tmp_path)] == [
        ("deploy", "shop", "validate")
    ]


def test_with_little_history_the_log_is_told_and_none_of_it_is_routine(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 12)
        script.add(5, ["main", "serve"], 50)
        script.entry("throttled", 0, (0, "", "/shop"), 12, amount=8 * 10**9)
    assert list(map(outline, findings_in(tmp_path))) == [("throttled", "shop", "serve", 0, 12)]


def test_too_little_history_is_not_called_steady(tmp_path):
    assert "30 are needed" in tally("explain", "-d", write_host(tmp_path, 10), status=1).stderr


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--at whenever", 2, "--at"),
        ("--at +1m --since +2m", 2, "not both"),
        ("--at 2020-01-01", 1, "holds"),
        ("--service wbe", 1, "web.service"),
    ],
)
def test_mistakes_are_named(host, options, status, cause):
    assert cause in tally("explain", "-d", host, *options.split(), status=status).stderr
