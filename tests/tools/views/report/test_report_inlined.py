"""Inlined calls in a real recording, and the one rule for self time."""

from collections import Counter

import pytest
from harness import SOURCE, compile_program, record, report_rows


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inlined")
    compile_program(SOURCE / "tests/workloads/annotated.c", folder / "annotated", "-O2", "-g")
    record(folder / "session", folder / "annotated", "0.3")
    return folder / "session"


def summed(session, field, *options):
    sums = Counter()
    for row in report_rows(session, *options):
        sums[row["symbol"]] += row[field]
    return +sums


def test_inclusive_counts_inlined_calls(session):
    totals = summed(session, "samples", "--inclusive")
    assert totals["mix"] == summed(session, "samples", "--tree")["mix"]
    assert totals["work"] > totals["mix"] > totals["work"] / 2
    assert "mix" not in summed(session, "samples", "--inclusive", "--no-inline")


@pytest.mark.parametrize(("rule", "hottest"), [("holder", "work"), ("inlined", "mix")])
def test_self_time_is_the_same_in_every_report(session, rule, hottest):
    flat = summed(session, "samples", "--self", rule)
    assert flat.most_common(1)[0][0] == hottest
    for view in ["--inclusive", "--tree"]:
        assert summed(session, "self_samples", "--self", rule, view) == flat
    leaves = Counter()  # Two images may each have a function of one name.
    for row in report_rows(session, "--self", rule, "--bottom-up"):
        leaves[row["symbol"]] += 0 if row["depth"] else row["samples"]
    assert +leaves == flat


def test_an_inlined_call_can_be_hidden(session):
    hidden = summed(session, "samples", "--self", "inlined", "--hide", "mix")
    assert hidden["work"] == summed(session, "samples")["work"]
