"""What summaries answer: totals exactly, and stacks within the margin that is stated."""

import re

import pytest
from harness import GENERATED_START, report_rows, tally, tally_json
from scripted import ScriptedSession, varied_session


def at(second):
    return f"@{GENERATED_START + second}"


def shares(report):
    return {(row["image"], row["symbol"]): row["percent"] for row in report["rows"]}


def errors_of(estimate, exact):
    estimate, exact = shares(estimate), shares(exact)
    return [abs(estimate.get(key, 0) - exact.get(key, 0)) for key in {*estimate, *exact}]


@pytest.fixture(scope="module")
def inclusive(whole):
    return tally_json("report", "-d", whole, "--inclusive")


@pytest.mark.parametrize(
    "words",
    [
        "report",
        "report --by cgroup,comm,process",
        "report --cgroup /build.slice --by symbol",
        f"report --by cgroup --since {at(65)} --until {at(1001)}",
        "timeline --comm proxy --by cgroup --interval 1m",
    ],
)
@pytest.mark.parametrize("stored", ["summarised", "thinned"])
def test_totals_and_flat_reports_stay_exact(whole, words, stored, request):
    answer = tally_json(*words.split(), "-d", request.getfixturevalue(stored), "--exact")
    assert answer["rows"] == tally_json(*words.split(), "-d", whole)["rows"]


def test_json_is_exact_while_every_sample_is_held(summarised, inclusive):
    answer = tally_json("report", "-d", summarised, "--inclusive")
    assert (answer["estimated"], answer["margin"]) == (False, 0)
    assert answer["rows"] == inclusive["rows"]


@pytest.mark.parametrize("stored, flags", [("summarised", ["--estimate"]), ("thinned", [])])
def test_shares_lie_within_the_margin(inclusive, stored, flags, request):
    answer = tally_json("report", "-d", request.getfixturevalue(stored), "--inclusive", *flags)
    assert answer["estimated"] and 0 < answer["margin"] < 0.6
    errors = errors_of(answer, inclusive)
    # Twice the margin is four standard deviations of the share that varies most.
    assert 0 < max(errors) < 2 * answer["margin"]


def test_an_estimate_keeps_the_total_of_each_cgroup(whole, thinned):
    by_cpu = report_rows(thinned, "--by", "cgroup,cpu")
    for row in report_rows(whole, "--by", "cgroup"):
        assert sum(r["value"] for r in by_cpu if r["cgroup"] == row["cgroup"]) == row["value"]


def test_a_filter_widens_the_margin_and_it_still_holds(whole, thinned):
    words = ["report", "--inclusive", "--comm", "proxy", "--until", at(600)]
    answer = tally_json(*words, "-d", thinned)
    unfiltered = tally_json("report", "--inclusive", "--until", at(600), "-d", thinned)
    assert 1.5 * unfiltered["margin"] < answer["margin"] < 3
    assert max(errors_of(answer, tally_json(*words, "-d", whole))) < 2 * answer["margin"]


def test_exact_is_refused_on_a_thinned_range_with_a_range_that_works(thinned):
    words = ["report", "-d", thinned, "--by", "tid", "--exact"]
    since = re.search("--since '(.*)'", tally(*words, status=1).stderr)[1]
    assert not tally_json(*words, "--since", since)["estimated"]


def test_archive_of_a_thinned_session_gives_the_same_estimate(thinned, tmp_path):
    proxy = ["--inclusive", "--comm", "proxy", "--until", at(300)]
    expected = tally_json("report", "-d", thinned, *proxy)
    for flags in [], proxy[1:]:
        tally("archive", "-d", thinned, *flags, "-o", tmp_path / "archive")
        answer = tally_json("report", "-d", tmp_path / "archive", *proxy)
        assert answer["estimated"] and answer["margin"] == pytest.approx(expected["margin"])
        assert shares(answer) == shares(expected)


def test_no_draws_of_a_selection_do_not_read_as_no_samples(tmp_path):
    varied_session(tmp_path, minutes=85)
    tally("compact", "-d", tmp_path, "--max-size", "8K")
    with ScriptedSession(tmp_path) as script:
        script.add(6000, ["main", "late"])
        script.add(6000, ["main", "late"], cgroup="/other")
    report = ["report", "-d", tmp_path, "--event", "cpu-clock", "--focus", "late"]
    assert tally_json(*report)["margin"] > 50
    assert not tally_json(*report, "--service", "other")["estimated"]
