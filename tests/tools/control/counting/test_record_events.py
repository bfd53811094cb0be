"""tally record takes every kind of event, and several at once."""

import re
from collections import Counter

from harness import record, report_rows, run, tally, tally_json


def totals(session, symbol):
    rows = [row for row in report_rows(session) if row["symbol"] == symbol]
    return {row["event"]: (row["samples"], row["value"]) for row in rows}


def test_each_event_keeps_its_own_period(workload, tmp_path):
    known = workload("known.c", "-no-pie")
    watched = re.search(r"0*(\w+) D watched", run("nm", known).stdout)[1]
    writes = f"mem:0x{watched}/8:w"
    options = ["-e", f"{writes}/period=1/u,page-faults:1:0:0:1", "-e", "cpu-clock/freq=99/u"]
    script = f"{known} writes 40; {known} pages 30"
    session = record(tmp_path / "s", "sh", "-c", script, options=[*options, "--call-graph=none"])
    assert totals(session, "work")[f"{writes}:u"] == (40, 40)
    assert totals(session, "touch_pages")["page-faults:u"] == (30, 30)
    names = [event["name"] for event in tally_json("info", "-d", session)["events"]]
    assert names == [f"{writes}:u", "page-faults:u", "cpu-clock:u"]
    assert "page-faults:u" in tally("report", "-d", session).stdout


def test_uprobes_and_tracepoints_are_sampled(root, workload, tmp_path):
    known = workload("known.c", "-no-pie")
    probe, tracepoint = f"uprobe:{known}:called", "syscalls:sys_enter_getppid"
    for event, work in (probe, "calls"), (tracepoint, "getppid"):
        session = record(tmp_path / work, known, work, 25, options=["-e", event, "-c", 1])
        callers = Counter()
        for row in report_rows(session, "--inclusive"):
            callers[row["symbol"]] += row["samples"]
        assert callers["main"] == callers["work"] == 25
