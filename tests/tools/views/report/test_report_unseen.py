"""What reports and `tally info` say of what was not seen, and of where they looked."""

import os

import pytest
from harness import report_rows, tally, tally_json
from scripted import LIBC, START, ScriptedSession

UTC = os.environ | {"TZ": "UTC"}


def notes(session, *options):
    return "\n".join(tally_json("report", "-d", session, *options, env=UTC)["notes"])


def add_run(path, since, until):
    with ScriptedSession(path) as session:
        session.fact("source", "daemon")
        session.sampling(since, until)
        session.add(since, ["main"], 10)


def test_a_whole_profile_has_no_notes(tmp_path):
    add_run(tmp_path, 0, 60)
    add_run(tmp_path, 60, 120)
    assert notes(tmp_path) == ""


def test_losses_and_truncation_are_told_in_every_format(tmp_path):
    with ScriptedSession(tmp_path) as session:
        session.add(0, ["main"], 72)
        session.add(0, [(LIBC, "qsort"), "compare"], 18, truncated=True)
        session.lose(0, 10)
    told = [
        notes(tmp_path),
        tally("report", "-d", tmp_path).stdout,
        tally("report", "-d", tmp_path, "--format", "csv").stderr,
        tally("export", "-d", tmp_path, "--format", "folded").stderr,
        tally("info", "-d", tmp_path).stdout,
    ]
    for text in told:
        assert "10 samples were lost (10.0%)" in text
        assert "20.0% of the stacks are truncated, most often in libc.so.6" in text
    info = tally_json("info", "-d", tmp_path)
    assert (info["samples"], info["lost"], info["truncated"]) == (90, 10, 18)


def test_uncovered_cpu_time_is_judged_on_the_whole_run(tmp_path):
    with ScriptedSession(tmp_path) as session:
        session.fact("scope", "command")
        session.fact("wall-time", 10**10)
        session.fact("user-time", 10**10)
        session.add(0, ["main"], 50, comm="one")
        session.add(1, ["main"], 50, comm="two")
    assert "cover 20% of the 10.0 s" in notes(tmp_path, "--comm", "one")
    assert notes(tmp_path, "--since", f"@{START + 1}") == ""


def test_gaps_are_named_and_clipped_to_the_range(tmp_path):
    add_run(tmp_path, 0, 60)
    add_run(tmp_path, 180, 240)
    assert "120 s of this range (a gap: 2023-11-14 23:01:00 to" in notes(tmp_path)
    assert "30.0 s of this range" in notes(tmp_path, "--since", f"@{START + 150}")
    assert notes(tmp_path, "--since", f"@{START + 180}") == ""


def test_a_range_that_misses_shows_what_is_held(tmp_path):
    add_run(tmp_path / "tally_data", 0, 60)
    add_run(tmp_path / "tally_data", 180, 240)
    message = tally("report", "--since", "2024-01-01", cwd=tmp_path, env=UTC, status=1).stderr
    assert "reading ./tally_data" in message
    assert "holds 2023-11-14 23:00:00 to 2023-11-14 23:04:00" in message
    assert "--daemon" in message
    in_gap = ["--since", f"@{START + 90}", "--until", f"@{START + 120}"]
    assert "nothing was sampling then" in tally("report", *in_gap, cwd=tmp_path, status=1).stderr


def test_a_damaged_file_is_named_and_the_rest_is_read(tmp_path):
    add_run(tmp_path, 0, 60)
    add_run(tmp_path, 60, 120)
    first = min(tmp_path.glob("*.tally"))
    first.write_bytes(first.read_bytes()[:40])
    assert first.name in tally("report", "-d", tmp_path).stderr
    assert "1 damaged file" in notes(tmp_path)
    assert [row["samples"] for row in report_rows(tmp_path)] == [10]


def test_missing_sessions_and_events_say_what_there_is(tmp_path):
    assert "holds no samples" in tally("report", "-d", tmp_path, status=1).stderr
    assert "No such file" in tally("report", "-d", tmp_path / "absent", status=1).stderr
    add_run(tmp_path, 0, 60)
    message = tally("report", "-d", tmp_path, "--event", "cycles", status=1).stderr
    assert "no event 'cycles', only cpu-clock, off-cpu" in message


def test_unwinders_that_differ_are_mixed(tmp_path):
    for unwinder, shown in [("bpf", "bpf"), ("copy", "mixed"), ("bpf", "mixed")]:
        with ScriptedSession(tmp_path) as session:
            session.fact("unwinder", unwinder)
            session.add(0, ["main"])
        assert tally_json("info", "-d", tmp_path)["unwinder"] == shown


@pytest.mark.parametrize(
    ("reason", "facts", "told"),
    [
        (1, {"unwinder": "copy"}, "their outer callers are missing."),
        (2, {"unwinder": "copy"}, "tally check says if it works here."),
        (2, {"source": "perf.data"}, "--call-graph dwarf,65528."),
        (3, {"unwinder": "copy"}, "the kernel copied nothing of them."),
        (14, {}, "A higher -c leaves more room."),
    ],
)
def test_a_cut_stack_is_told_by_its_stored_reason(tmp_path, reason, facts, told):
    with ScriptedSession(tmp_path) as session:
        for key, value in facts.items():
            session.fact(key, value)
        session.add(0, ["main"], 10, truncated=reason)
    assert notes(tmp_path).endswith(told)


def test_a_limit_is_named_however_seldom_it_was_hit(tmp_path):
    with ScriptedSession(tmp_path) as session:
        session.add(0, ["main"], 10_000)
        session.add(0, ["main"], truncated=19)
        session.add(0, ["main"], truncated=6)
        session.add(0, ["?4"])
    assert len(notes(tmp_path).splitlines()) == 2
    assert "kernel.perf_event_max_stack" in notes(tmp_path)
    assert "the limit on open files" in notes(tmp_path)
    reasons = tally_json("info", "-d", tmp_path)["truncated_reasons"]
    assert reasons == {"bad-rule": 1, "chain-limit": 1}


@pytest.mark.parametrize(
    ("reason", "told"),
    [
        (0, "unnamed code in shop."),
        (1, "or give its debug file with --symbol-path."),
        (3, "permission to read its file was denied."),
        (5, "its file system did not answer in time."),
    ],
)
def test_unnamed_code_is_told_by_its_stored_reason(tmp_path, reason, told):
    with ScriptedSession(tmp_path) as session:
        session.add(0, ["main", f"?{reason}"], 10)
    assert notes(tmp_path).endswith(told)


def test_a_gap_is_told_with_its_cause_even_while_others_were_sampled(tmp_path):
    with ScriptedSession(tmp_path) as session:
        session.sampling(0, 60)
        session.gap(10, 30, 3, "/web")
        session.add(0, ["main"])
    assert "For 20.0 s, the cgroup /web did not exist" in notes(tmp_path)
    assert "the cgroup /web did not exist" in tally("info", "-d", tmp_path).stdout


def test_two_notes_stand_above_a_table_and_info_has_all(tmp_path):
    with ScriptedSession(tmp_path) as session:
        session.add(0, ["?3"], 50)
        session.add(0, ["?5"], 30)
        session.add(0, ["main"], 20, truncated=3)
        session.lose(0, 1)
    text = tally("report", "-d", tmp_path).stdout
    above = [line.split()[1] for line in text.splitlines() if line.startswith("Note:")]
    assert above == ["50%", "30%"]
    assert "and 2 more: see tally info" in text
    assert tally("info", "-d", tmp_path).stdout.count("Note:") == 4
