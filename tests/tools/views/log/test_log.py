"""tally log on made-up sessions: wording, folding, selection, and what keeps the log."""

import csv
import signal

import pytest
from harness import tally, tally_json, thinned_copy
from libsample.store.format_reader import SampleFile
from scripted import START, ScriptedSession, varied_session

WEB, CRON = "/system.slice/web.service", "/system.slice/cron.service"
HOSTILE = "=1+1\x1b[2J"


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Two hours, in a dozen files, with a crash loop across several."""
    path = tmp_path_factory.mktemp("log") / "session"
    with ScriptedSession(path) as script:
        script.fact("log", "whole")
        for minute in range(120):
            now = 60 * minute
            script.sampling(now, now + 60)
            script.add(now, ["main", "serve"], 5, cgroup=WEB)
            if minute in (3, 4):
                sender = 90, "pkill", CRON
                script.entry("killed", now, (minute, "web", WEB), signal=9, other=sender)
            if 10 <= minute < 40:
                script.entry("crash", now + 1, (100 + minute, "web", WEB), signal=11)
            if minute == 50:
                script.entry("oom", now, (7, HOSTILE, WEB), signal=9, amount=512_000_000)
            if minute in (60, 61, 70):
                script.entry("forks", now, (8, "sh", CRON), now + 55, 900, other=(0, "sed", ""))
            if minute in (80, 81):
                script.entry("throttled", now, (0, "", WEB), now + 60, amount=30 * 10**9)
            script.flush()
    return path


def rows_of(session, *options):
    return tally_json("log", "-d", session, *options)["rows"]


def outline(rows):
    return [(row["time"] - START, row["kind"], row["pid"], row["count"]) for row in rows]


def test_repeats_fold_into_one_line_and_two_deaths_do_not(night):
    assert outline(rows_of(night)) == [
        (180, "killed", 3, 1),
        (240, "killed", 4, 1),
        (601, "crash", 110, 30),
        (3000, "oom", 7, 1),
        (3600, "forks", 8, 1800),
        (4200, "forks", 8, 900),
        (4800, "throttled", None, 1),
    ]


def test_lines_say_who_and_how_much(night):
    killed, _, loop, oom, storm, _, throttled = rows_of(night)
    assert killed["text"] == "web (pid 3) was killed by SIGKILL from pkill (pid 90) of cron.service"
    assert (killed["service"], killed["signal"]) == ("web.service", signal.SIGKILL)
    assert (killed["sender"], killed["sender_pid"], killed["stack"]) == ("pkill", 90, None)
    assert loop["text"] == "web (pid 110) crashed with SIGSEGV, 30 times in 29.0 min"
    assert oom["text"].endswith("want of memory, with up to 512 MB resident")
    assert storm["text"] == "1,800 processes were started in 115 s, such as sed by sh (pid 8)"
    assert throttled["text"] == "its CPU quota held it back for 60.0 s in 120 s"


@pytest.mark.parametrize(
    "options, kinds",
    [
        ("--service cron", ["forks", "forks"]),
        ("--pid 4", ["killed"]),
        ("--comm web --since +5m", ["crash"]),
        ("--since +45m --until +10m", ["oom"]),
    ],
)
def test_a_selection_narrows_it(night, options, kinds):
    assert [row["kind"] for row in rows_of(night, *options.split())] == kinds


def test_a_rollback_is_a_deploy_too_and_jobs_that_take_turns_are_none(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 280)
        for now in range(280):
            build = "b2" if 100 <= now < 130 else "a1"
            script.add(now, [(f"/srv/web#build{build}", "main")], 5, cgroup=WEB)
            if now % 60 < 15 or now % 60 in range(30, 45) and now < 240:
                job = "/old/job#build01" if now % 60 < 15 else "/new/job#build02"
                script.add(now, [(job, "main")], 5, cgroup=CRON)
    assert [(row["time"] - START, row["text"]) for row in rows_of(tmp_path)] == [
        (100, "web: build b2 replaced a1"),
        (130, "web: build a1 replaced b2"),
    ]
    assert len(rows_of(tmp_path, "--since", "+2m")) == 1


def test_an_empty_log_says_why(night):
    assert "Nothing was logged" in tally("log", "-d", night, "--since", "+100m").stdout
    assert "web.service" in tally("log", "-d", night, "--service", "wbe").stdout
    assert "only deploys can be selected" in tally("log", "-d", night, "--focus", "serve").stdout


def test_a_recording_is_said_to_have_no_log(tmp_path):
    assert "only the daemon keeps" in tally("log", "-d", varied_session(tmp_path)).stdout


def test_names_are_harmless_in_a_terminal_and_a_spreadsheet(night):
    assert "=1+1\\x1b[2J (pid 7)" in tally("log", "-d", night).stdout
    rows = csv.DictReader(tally("log", "-d", night, "--format", "csv").stdout.splitlines())
    assert [row["comm"] for row in rows if row["kind"] == "oom"] == ["'=1+1\\x1b[2J"]


def test_summaries_and_archives_keep_it(night, tmp_path):
    expected = rows_of(night)
    tally("archive", "-d", night, "-o", tmp_path / "all")
    assert rows_of(tmp_path / "all") == expected
    tally("archive", "-d", night, "--service", "web", "-o", tmp_path / "web")
    assert rows_of(tmp_path / "web") == [r for r in expected if r["service"] == "web.service"]

    thinned = thinned_copy(night, tmp_path / "thinned", 8)
    assert rows_of(thinned) == expected


def test_the_format_is_as_documented(night):
    entries = SampleFile(min(night.glob("*.tally"))).entries
    web, pkill = (3, "web", WEB, ""), (90, "pkill", CRON, "")
    assert entries[0] == (1, (START + 180) * 10**9, 1, 1, 9, 4, 0, 0, web, pkill)
