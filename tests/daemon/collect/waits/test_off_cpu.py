"""Time spent blocked, against what the workloads measure for themselves."""

import re
import time
from collections import Counter

import pytest
from attaching import ready_process, recording, wait_until
from harness import folded_stacks, record, report_rows, run, tally

WAITING = "waiting.c"
UNWINDERS = ["best", "copy"]


def seconds_in(session, function):
    stacks = folded_stacks(session, "--event", "off-cpu")
    return sum(micros for stack, micros in stacks.items() if function in stack) / 1e6


def seconds_by(session, key, *options, event="off-cpu"):
    rows = report_rows(session, "--event", event, "--by", key, *options)
    return Counter({row[key]: row["value"] / 1e9 for row in rows})


def record_waits(session, program, mode, *options):
    """What the workload printed, as numbers."""
    output = tally("record", "-d", session, "--off-cpu", *options, program, mode, cwd=session)
    return [float(word) for word in output.stdout.split()]


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_sleeps_come_out_as_long_as_they_were(unwinder, root, workload, tmp_path):
    thirty, ten = record_waits(tmp_path, workload(WAITING), "sleeps", "--unwinder", unwinder)
    assert thirty >= 0.45 and ten >= 0.15
    # Some kernels run no hook at a few switches. Such a wait keeps its time, but has no stack.
    unseen = seconds_in(tmp_path, "[truncated]")
    found = [seconds_in(tmp_path, name) for name in ("sleep_thirty", "sleep_ten")]
    assert sum(found) + unseen == pytest.approx(thirty + ten, rel=0.03)
    for seconds, own in zip(found, (thirty, ten)):
        assert 0.97 * own - unseen <= seconds <= 1.03 * own
    assert unseen < ten
    assert seconds_by(tmp_path, "wait").most_common(1)[0][0] == "sleep"


def test_wall_time_of_a_thread_is_its_lifetime(workload, tmp_path):
    lifetime = sum(record_waits(tmp_path, workload(WAITING), "sleeps"))
    assert seconds_by(tmp_path, "comm", event="wall")["waiting"] == pytest.approx(lifetime, rel=0.1)


def test_contended_lock_shows_beside_idle_pool_threads(root, workload, tmp_path):
    record_waits(tmp_path, workload(WAITING), "contend")
    lines = tally("report", "-d", tmp_path, "--event", "off-cpu").stdout.splitlines()
    rows = [line for line in lines if "%" in line]
    assert any("take_hot_lock" in row and "futex" in row for row in rows[:6])
    assert sum("pool_thread" in row for row in rows) <= 1


def test_reasons_tell_pipes_children_and_sleeps_apart(root, workload, tmp_path):
    record_waits(tmp_path, workload(WAITING), "reasons")
    rows = report_rows(tmp_path, "--event", "off-cpu", "--by", "symbol,wait")
    found = {(row["symbol"], row["wait"]) for row in rows if row["wait"] != "run queue"}
    assert {("read_pipe", "socket or pipe"), ("sleep_thirty", "sleep")} <= found
    assert "child" in {wait for _, wait in found}
    # A file system in memory never waits.
    assert {wait for symbol, wait in found if symbol == "sync_file"} <= {"disk"}


def test_preempted_threads_wait_in_the_run_queue(workload, tmp_path):
    program = workload("lives.c")
    script = f"{program} spin 150 & {program} spin 150; wait"
    record(tmp_path, "taskset", "-c", 0, "sh", "-c", script, options=["--off-cpu"])
    assert seconds_by(tmp_path, "wait", "--comm", "lives")["run queue"] > 0.2


def test_hung_process_shows_where_each_thread_is_stuck(root, workload, tmp_path):
    with ready_process(workload(WAITING), "hang") as process:
        wait_until(lambda: run("ps", "-Lo", "s=", "-p", process.pid).stdout == "S\nS\nS\n")
        start = time.monotonic()
        with recording(tmp_path, "--off-cpu", "-p", process.pid):
            time.sleep(0.5)
        elapsed = time.monotonic() - start
    for function in "take_hot_lock", "pool_thread", "read_pipe":
        assert 0.5 <= seconds_in(tmp_path, function) <= elapsed
    assert not any(
        "[truncated]" in stack for stack in folded_stacks(tmp_path, "--event", "off-cpu")
    )
    assert set(seconds_by(tmp_path, "wait")) == {"futex", "socket or pipe"}


def waits_seen_by_perf(data, tid):
    """The length of each wait of a thread, the first being from its start until it ran."""
    shown = ["--show-switch-events", "--show-task-events", "--ns", "-F", "tid,time"]
    text = run("perf", "script", "-i", data, *shown).stdout
    (start,) = re.findall(rf"([\d.]+): PERF_RECORD_FORK\(\d+:{tid}\)", text)
    outs, ins = (
        re.findall(rf"^ *{tid} +([\d.]+): PERF_RECORD_SWITCH {way}", text, re.MULTILINE)
        for way in ("OUT", "IN")
    )
    return [float(end) - float(begin) for begin, end in zip([start, *outs], ins, strict=True)]


@pytest.mark.needs("perf")
def test_totals_by_switch_records_hold_when_those_are_very_frequent(root, workload, tmp_path):
    """A thread's own clocks cannot judge this: they count part of each switch as running."""
    data, session = tmp_path / "perf.data", tmp_path / "session"
    perf = "perf record -q -N -B --no-bpf-event -e dummy --switch-events -k monotonic -m 8M".split()
    command = [*perf, "-o", data, "taskset", "-c", 0, workload(WAITING), "ping-pong"]
    tid = int(tally("record", "-d", session, "--off-cpu", "--unwinder=copy", *command).stdout)
    waits = waits_seen_by_perf(data, tid)
    (row,) = report_rows(session, "--event", "off-cpu", "--by", "tid", "--tid", tid)
    assert row["samples"] == len(waits) >= 30000
    assert row["value"] / 1e9 == pytest.approx(sum(waits), rel=0.02)
    assert seconds_in(session, "partner") > 0 and seconds_in(session, "read_pipe") > 0
