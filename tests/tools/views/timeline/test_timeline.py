"""`tally timeline`, on a daemon that was down for a while."""

import os
import shlex

import pytest
from harness import tally, tally_json
from scripted import START, ScriptedSession

ZONE = os.environ | {"TZ": "EST5"}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """One CPU is busy until 60 s, idle until 120 s and busy from 300 s, with a spike at 310 s."""
    path = tmp_path_factory.mktemp("time line") / "session"
    for since, until, idle in [(0, 120, 60), (300, 390, 390)]:
        with ScriptedSession(path) as script:
            script.sampling(since, until)
            for second in range(since, idle):
                script.add(second, ["serve"], 50)
                if 310 <= second < 320:
                    script.add(second, ["compress"], 150, pid=8, comm="backup")
    return path


def test_a_gap_is_not_idle_time(session):
    rows = tally_json("timeline", "-d", session, "--interval", "1m")["rows"]
    assert [row["rate"] for row in rows] == [1, 0, None, None, None, 1.5, 1]
    assert [row["gap"] for row in rows] == [False, False, True, True, True, False, False]
    assert [row["comm"] for row in rows] == ["shop", None, None, None, None, "shop", "shop"]
    assert rows[-1]["sampled"] == 30e9
    text = tally("timeline", "-d", session, env=ZONE).stdout
    assert "2023-11-14 18:02:00  gap: nothing was sampling for 180 s\n" in text


def test_the_suggested_command_reports_the_spike(session):
    text = tally("timeline", "-d", session, "--by", "comm,symbol", env=ZONE).stdout
    [spike] = [line for line in text.splitlines() if " 4.00 " in line]
    assert spike.split()[-3:] == ["75%", "backup", "compress"]
    rows = tally_json(*shlex.split(text.splitlines()[-1])[1:], env=ZONE)["rows"]
    assert [(row["symbol"], row["value"]) for row in rows] == [("compress", 30e9), ("serve", 10e9)]


def test_the_advice_keeps_the_event_and_the_filters(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.sampling(0, 10)
        script.add(1, ["serve"], 50)
        script.add(1, ["take_lock"], waits=True, seconds=0.5)
        script.add(1, ["other_lock"], waits=True, seconds=0.5, pid=8, comm="backup")
    text = tally("timeline", "-d", tmp_path, "-e", "off-cpu", "--comm", "shop", env=ZONE).stdout
    rows = tally_json(*shlex.split(text.splitlines()[-1])[1:], env=ZONE)["rows"]
    assert [row["symbol"] for row in rows] == ["take_lock"]


def test_intervals_hold_all_the_selected_samples(session):
    selection = ["-d", session, "--since", f"@{START + 17}", "--until", f"@{START + 315}"]
    lines = tally("timeline", *selection, "--format", "csv").stdout.splitlines()
    column = lines[0].split(",").index("samples")
    total = sum(int(line.split(",")[column] or 0) for line in lines[1:])
    assert total == (43 + 15) * 50 + 5 * 150


def test_an_interval_is_a_whole_number_of_stored_steps(session):
    document = tally_json("timeline", "-d", session, "--interval", "1500ms")
    assert {row["rate"] for row in document["rows"]} == {0, 1, 4, None}
    assert any("the interval is 2.00 s" in note for note in document["notes"])


def test_too_many_intervals_are_refused(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.add(0, ["main"])
        script.add(10**6, ["main"])
    assert "the most is" in tally("timeline", "-d", tmp_path, "--interval", "1s", status=1).stderr
    assert "--interval" in tally("timeline", "-d", tmp_path, "--interval", "0", status=2).stderr


def test_a_range_inside_a_gap_of_one_file_is_not_idle_time(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.fact("source", "daemon")
        for since in 0, 200:
            script.sampling(since, since + 10)
            script.add(since, ["main"])
    selection = ["-d", tmp_path, "--since", f"@{START + 60}", "--until", f"@{START + 120}"]
    assert {row["gap"] for row in tally_json("timeline", *selection)["rows"]} == {True}
    assert "Nothing was sampling for 60.0 s" in tally("report", *selection).stdout


def test_a_range_that_cuts_a_stored_step_keeps_the_rate(session):
    selection = ["-d", session, "--since", f"@{START + 10.5}", "--until", f"@{START + 20.25}"]
    rows = tally_json("timeline", *selection, "--interval", "1s")["rows"]
    assert [row["rate"] for row in rows] == 10 * [1]
