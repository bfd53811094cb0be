"""growth-bytes, of `record --growth` and of the daemon."""

import re
from pathlib import Path

import pytest
from attaching import ready_process, recording
from harness import folded_stacks, record, report_rows, tally, tally_json
from own_daemon import wait_for
from pytest import approx

MIB = 2**20


@pytest.fixture(scope="module")
def touches(workload):
    return workload("memory/touches.c", "-fno-ipa-icf", "-pthread")


def grown(session):
    rows = report_rows(session, "-e", "growth-bytes", "--by", "symbol", "--no-inline")
    return {row["symbol"]: row["value"] for row in rows if row["value"] > 4 * MIB}


def resident_change(session, pid):
    processes = tally_json("report", "-d", session, "-e", "growth-bytes")["resident"]
    return sum(process["change"] or 0 for process in processes if process["pid"] == pid)


def step(process):
    process.stdin.write(b"\n")
    process.stdin.flush()
    process.stdout.readline()


EXPECTED = {"keeps": approx(64 * MIB, rel=0.1), "churns": approx(128 * MIB, rel=0.1)}


def test_first_touches_count_and_those_of_files_do_not(touches, tmp_path):
    session = record(tmp_path / "s", touches, "keeps", "file", "churns", options=["--growth"])
    assert grown(session) == EXPECTED


def test_huge_pages_count_at_their_size(touches, tmp_path):
    if "[never]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("needs transparent huge pages")
    session = record(tmp_path / "s", touches, "huge", options=["--growth", "-c", 1])
    assert grown(session) == {"keeps_huge": approx(64 * MIB, rel=0.05)}


def test_running_process_is_set_beside_its_resident_memory(touches, tmp_path):
    session = tmp_path / "s"
    with ready_process(touches, "keeps", "wait", "file", "churns", "keeps", "wait") as process:
        with recording(session, "--growth", "-p", process.pid):
            step(process)
            wait_for(lambda: resident_change(session, process.pid) == approx(64 * MIB, rel=0.03))
    assert grown(session) == EXPECTED
    text = tally("report", "-d", session).stdout
    assert re.search(rf"touches +{process.pid} +\d+ MB +\+6\d\.\d MB", text), text


def test_daemon_keeps_growth_but_shows_it_only_when_asked(touches, daemon):
    daemon.start()
    command = touches, "wait", "keeps", "file", "churns", "wait"
    with ready_process(*command, start=lambda words, **io: daemon.cgroup.start(*words, **io)) as it:
        step(it)
        wait_for(lambda: resident_change(daemon.directory, it.pid) == approx(64 * MIB, rel=0.03))
    assert grown(daemon.directory) == EXPECTED
    assert "[truncated]" not in str(folded_stacks(daemon.directory, "-e", "growth-bytes"))
    events = tally_json("report", "-d", daemon.directory)["events"]
    assert [event["name"] for event in events] == daemon.status()["events"] == ["cpu-clock"]


def test_touches_of_brief_threads_count_in_a_process_older_than_the_daemon(touches, daemon):
    command = touches, "wait", "threads", "wait"
    with ready_process(*command, start=lambda words, **io: daemon.cgroup.start(*words, **io)) as it:
        daemon.start()
        step(it)
        daemon.stop()
    assert grown(daemon.directory) == {"keeps_briefly": approx(64 * MIB, rel=0.1)}


def test_process_has_one_row_across_a_restart_of_the_daemon(touches, daemon):
    daemon.start()
    command = touches, "wait", "keeps", "wait", "keeps", "wait"
    with ready_process(*command, start=lambda words, **io: daemon.cgroup.start(*words, **io)) as it:
        step(it)
        daemon.stop()
        daemon.start()
        step(it)
        daemon.stop()
    resident = tally_json("report", "-d", daemon.directory, "-e", "growth-bytes")["resident"]
    (row,) = (row for row in resident if row["pid"] == it.pid and row["process"] == "touches")
    assert row["touched"] > 100 * MIB
    tree = tally_json("report", "-d", daemon.directory, "-e", "growth-bytes", "--processes")
    assert [row["pid"] for row in tree["rows"]].count(it.pid) == 1


def test_daemon_can_do_without(daemon):
    daemon.start("--no-growth")
    daemon.flush()
    result = tally("report", "-d", daemon.directory, "-e", "growth-bytes", status=1)
    assert "no event 'growth-bytes'" in result.stderr
