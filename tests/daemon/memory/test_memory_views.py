"""Bytes and levels in each view, of a run that holds 310 MB and later 60 MB."""

import itertools
import re
import sys

import pytest
from harness import folded_stacks, record, report_rows, run, tally, tally_json

MB = 10**6
LIVE = "-e", "live-bytes"


def large(amounts):
    """A small block, such as stdio's buffer, is sampled now and then."""
    return {name: value for name, value in amounts if value > MB}


def test_report_shows_both_events_unasked(phases):
    text = tally("report", "-d", phases[0]).stdout
    assert re.search(r"36\d MB of alloc-bytes .*; 60\.\d MB of live-bytes", text)
    assert re.search(r"300 MB +- +- +sites +spike\n.* 60.0 MB .* 60.0 MB +sites +leak\n", text)


def test_callers_hold_what_their_callees_do(phases):
    session, high, _ = phases
    rows = report_rows(session, *LIVE, "--until", high, "--inclusive", "--no-inline")
    assert {row["symbol"]: row["value"] // MB for row in rows}["main"] == 310
    assert re.search(r"60.0 MB .* leak\n", tally("report", "-d", session, *LIVE, "--tree").stdout)


def test_annotate_gives_the_bytes_to_the_line_of_the_call(phases):
    text = tally("annotate", "-d", phases[0], *LIVE, "leak").stdout
    assert re.search(r"100.0% +60.0 MB +\d+ . +sink = malloc", text)


@pytest.mark.parametrize("from_high", [False, True])
def test_timeline_has_the_level_at_the_end_of_each_interval(phases, from_high):
    session, high, _ = phases
    options = *LIVE, "--interval", "10ms", *["--since", high] * from_high
    rows = tally_json("timeline", "-d", session, *options)["rows"]
    levels = [level for level, _ in itertools.groupby(row["value"] // MB for row in rows)]
    assert max(levels) == 310 and 60 in levels[-2:]
    assert (levels[0] == 310) >= from_high


def test_timeline_does_not_add_up_processes_that_followed_each_other(tmp_path):
    hold = "import os, time; held = bytearray(50_000_000); time.sleep(0.05); os._exit(0)"
    script = f"for run in 1 2 3 4; do {sys.executable} -Sc '{hold}'; done; sleep 0.5"
    record(tmp_path, "sh", "-c", script, options=["--alloc"])
    answer = tally_json("timeline", "-d", tmp_path, *LIVE, "--interval", "0.4s", "--by", "symbol")
    assert max(row["value"] for row in answer["rows"]) < 100 * MB
    assert not any("unnamed" in note for note in answer["notes"])


def test_an_archive_that_lacks_the_start_says_that_levels_are_low(phases, tmp_path):
    session, high, _ = phases
    tally("archive", "-d", session, "--since", high, "-o", tmp_path / "archive")
    assert "live-bytes is too low" in tally("report", "-d", tmp_path / "archive").stdout


def test_diff_of_two_moments_shows_what_grew(phases):
    session, high, low = phases
    rows = tally_json("diff", "-d", session, *LIVE, "--before-until", high, "--until", low)["rows"]
    changes = {row["symbol"]: row["change"] for row in rows if abs(row["change"]) > MB}
    assert changes == {"leak": 50 * MB, "spike": -300 * MB}


def test_folded_stacks_of_an_archive_are_weighed_in_bytes(phases, tmp_path):
    tally("archive", "-d", phases[0], "--comm", "sites", "-o", tmp_path / "archive")
    stacks = folded_stacks(tmp_path / "archive", *LIVE)
    assert [stack[-1] for stack in large(stacks.items())] == ["leak"]
    assert max(stacks.values()) == 60 * MB


@pytest.mark.heavy
@pytest.mark.parametrize("kind, spike", [("alloc_space", {"spike": 300 * MB}), ("inuse_space", {})])
def test_pprof_has_its_usual_sample_types(phases, tmp_path, kind, spike):
    tally("export", "-d", phases[0], "--format", "pprof", "-o", tmp_path / "p")
    options = "-symbolize=none", "-top", "-unit=B", f"-{kind}"
    text = run("go", "tool", "pprof", *options, tmp_path / "p").stdout
    rows = re.findall(r"^ *(\d+)B .*% +(\w+)$", text, re.M)
    assert large((name, int(size)) for size, name in rows) == {"leak": 60 * MB, **spike}
