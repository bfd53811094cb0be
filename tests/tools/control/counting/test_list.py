"""tally list shows what tally stat can count."""

import os
from pathlib import Path

import pytest
from harness import tally, tally_json


def names(*arguments):
    return [row["event"] for row in tally_json("list", *arguments)["rows"]]


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("M*-FAULTS", ["minor-faults", "major-faults"]),
        ("Task-Clo", ["task-clock"]),
        ("c[s]", ["context-switches"]),
    ],
)
def test_pattern_is_a_glob_or_part_of_a_name(pattern, expected):
    assert names(pattern) == expected


@pytest.mark.parametrize("kind, total", [("software", 12), ("hardware", 10), ("cache", 42)])
def test_listed_events_count_and_the_others_are_explained(kind, total):
    rows = tally_json("list", "--all", kind)["rows"]
    assert len(rows) == total
    assert names(kind) == [row["event"] for row in rows if row["present"]]
    for row in rows[:12]:
        status = 0 if row["present"] else 125
        result = tally("stat", "-e", f"{row['event']}:u", "true", status=status)
        assert row["present"] or f"cannot count {row['event']}:u: this " in result.stderr


def test_tracepoints_are_listed_without_leaving_a_mount(root):
    before = Path("/proc/self/mounts").read_text().count("tracefs")
    assert "sched:sched_switch" in names("sched:*")
    assert Path("/proc/self/mounts").read_text().count("tracefs") == before


def test_generic_pmus_are_left_out():
    present = {
        pmu["name"] for pmu in tally_json("list", "dummy")["pmus"] if pmu["source"] == "sysfs"
    }
    generic = {"software", "tracepoint", "breakpoint", "kprobe", "uprobe"}
    assert present == set(os.listdir("/sys/bus/event_source/devices")) - generic


def test_text_is_grouped_and_described():
    text = tally("list").stdout
    assert text.startswith("Software events\n  cpu-clock ")
    assert "times that a thread left its CPU" in text


def test_no_match_is_a_failure():
    assert "no event matches 'zzz'" in tally("list", "zzz", status=1).stderr
