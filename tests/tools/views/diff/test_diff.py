"""`tally diff`, on runs with seeded noise that is far above sampling error."""

import csv
import random

import pytest
from harness import record, tally, tally_json
from scripted import START, ScriptedSession

SIZES = {"hot": 6000, "warm": 3000} | {f"cold{i}": 3 + i % 20 for i in range(300)}


def add_runs(path, seed, runs=8, slower=None, image="/old/shop", host="host"):
    """Each run's speed varies by 2%, and each function's by 2% more."""
    choose = random.Random(seed)
    for _ in range(runs):
        speed = choose.gauss(1, 0.02)
        with ScriptedSession(path, host) as session:
            for name, size in SIZES.items():
                mean = size * speed * (slower or {}).get(name, 1)
                count = max(1, round(choose.gauss(mean, 0.02 * mean + mean**0.5)))
                session.add(0, [(image, "main"), (image, name)], count)
    return path


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return add_runs(tmp_path_factory.mktemp("baseline"), seed=0)


@pytest.fixture(scope="module")
def regressed(tmp_path_factory):
    path = tmp_path_factory.mktemp("regressed")
    return add_runs(path, seed=1, runs=6, slower={"hot": 1.2}, image="/new/shop")


def significant(document):
    return [row["symbol"] for row in document["rows"] if row["significant"]]


@pytest.mark.parametrize("seed", range(2, 6))
def test_one_workload_twice_has_no_significant_row(baseline, tmp_path, seed):
    document = tally_json("diff", baseline, add_runs(tmp_path, seed), "--fail-above", "0")
    assert len(document["rows"]) == len(SIZES) and not significant(document)
    assert document["total"]["significant"] is False


def test_a_regression_is_the_top_row_across_a_rebuild(baseline, regressed):
    document = tally_json("diff", baseline, regressed, "--by", "image,symbol")
    top = document["rows"][0]
    assert significant(document) == ["hot"] and (top["image"], top["symbol"]) == ("shop", "hot")
    assert top["before"] == pytest.approx(120e9, rel=0.05)
    assert top["after"] / top["before"] == pytest.approx(1.2, abs=0.05)
    assert sum(row["change"] for row in document["rows"]) == pytest.approx(
        document["total"]["change"]
    )
    lines = tally("diff", baseline, regressed).stdout.splitlines()
    assert " s -> " in lines[0] and lines[0].endswith("significant)")


def test_inclusive_changes_reach_the_callers(baseline, regressed):
    assert sorted(significant(tally_json("diff", baseline, regressed, "--inclusive"))) == [
        "hot",
        "main",
    ]


def test_the_gate_fails_only_on_growth_above_it(baseline, regressed):
    result = tally("diff", baseline, regressed, "--fail-above", "5%", status=3)
    assert "grew by" in result.stderr and "hot" in result.stdout
    tally("diff", baseline, regressed, "--fail-above", "15")
    tally("diff", regressed, baseline, "--fail-above", "5")


def test_the_gate_sees_a_row_grow_while_the_total_holds(baseline, tmp_path):
    add_runs(tmp_path, seed=7, slower={"hot": 1.2, "warm": 0.6})
    assert "hot grew" in tally("diff", baseline, tmp_path, "--fail-above", "5", status=3).stderr


def test_a_missing_or_empty_baseline_never_passes(baseline, tmp_path):
    gate = ["diff", "--fail-above", "5"]
    assert "no baseline" in tally(*gate, "-d", baseline, status=1).stderr
    assert "no baseline" in tally(*gate, tmp_path / "absent", baseline, status=1).stderr
    assert "no baseline" in tally(*gate, tmp_path, baseline, status=1).stderr
    with ScriptedSession(tmp_path) as session:
        session.sampling(0, 1)
    assert "has no samples" in tally(*gate, tmp_path, baseline, status=1).stderr
    assert "has no samples" in tally(*gate, baseline, tmp_path, status=1).stderr


def test_single_runs_say_what_they_cannot_know(tmp_path):
    before = add_runs(tmp_path / "a", seed=0, runs=1)
    after = add_runs(tmp_path / "b", seed=1, runs=1, slower={"hot": 2}, host="other")
    document = tally_json("diff", before, after)
    assert {row["significant"] for row in document["rows"]} == {None}
    assert "cannot tell change from noise" in document["notes"][0]
    assert "recorded differently: host (host, then other)" in document["notes"][1]
    assert (
        "sampling error alone" in tally("diff", before, after, "--fail-above", "9", status=3).stderr
    )


def test_a_run_that_failed_is_told_of_first(tmp_path):
    for status in 0, 2:
        with ScriptedSession(tmp_path / str(status)) as session:
            session.fact("exit-status", status)
            session.add(0, ["main"], 10)
    notes = tally_json("diff", tmp_path / "0", tmp_path / "2")["notes"]
    assert "exit status was 0 before and 2 after" in notes[0]
    assert "exit status" not in tally("diff", tmp_path / "2", tmp_path / "2").stdout


def test_ranges_compare_rates_over_the_time_sampled(tmp_path):
    choose = random.Random(0)
    for since, until, parse in [(0, 600, 20), (600, 750, 30), (1000, 1150, 30)]:
        with ScriptedSession(tmp_path) as session:
            session.sampling(since, until)
            for second in range(since, until):
                session.add(second, ["serve"], choose.randint(20, 60))
                session.add(second, ["parse"], choose.randint(parse - 10, parse + 10))
    document = tally_json("diff", "-d", tmp_path, "--before-until", f"@{START + 600}")
    assert significant(document) == ["parse"] and document["noise_from"] == "slices"
    assert document["after"]["scale"] == 2
    assert document["rows"][0]["after"] == pytest.approx(600 * 30 * 0.02e9, rel=0.05)
    overlapping = ["--before-until", f"@{START + 600}", "--since", f"@{START + 300}"]
    assert "overlap" in tally("diff", "-d", tmp_path, *overlapping, status=2).stderr


def test_a_bare_diff_compares_the_last_two_recordings(workload, tmp_path):
    for seconds in [0.1, 0.3]:
        record(tmp_path / "tally_data", workload("split.c"), seconds, options=["--repeat", "2"])
    document = tally_json("diff", cwd=tmp_path)
    assert "sixty" in [row["symbol"] for row in document["rows"]]
    assert document["noise_from"] == "runs" and document["after"]["observations"] == 2
    assert document["total"]["before"] < document["total"]["after"]


@pytest.mark.parametrize(
    "before, after",
    [
        ([51, 53, 54, 55, 58], [170, 190, 240, 330, 510]),  # much slower, and erratic too
        ([330, 333, 335, 337, 340], [360, 364, 367, 370, 376]),  # less than counts would vary by
    ],
)
def test_the_gate_sees_a_total_that_grew_in_every_run(tmp_path, before, after):
    for side, counts in [("before", before), ("after", after)]:
        for count in counts:
            with ScriptedSession(tmp_path / side) as session:
                session.add(0, ["main"], count)
    tally("diff", "before", "after", "--fail-above", "5", cwd=tmp_path, status=3)


def test_images_of_one_name_stay_apart_and_match_across_a_rebuild(tmp_path):
    for side in "old", "new":
        with ScriptedSession(tmp_path / side) as session:
            session.add(0, [(f"/{side}/a/mod.so", "f"), (f"/{side}/b/mod.so", "g")], 50)
    result = tally("diff", "old", "new", "--inclusive", "--by=image", "--format=csv", cwd=tmp_path)
    rows = csv.DictReader(result.stdout.splitlines())
    assert sorted((row["image"], float(row["before"]), float(row["after"])) for row in rows) == [
        ("a/mod.so", 1e9, 1e9),
        ("b/mod.so", 1e9, 1e9),
    ]


def test_a_run_of_another_event_is_no_observation(workload, tmp_path):
    record(tmp_path, workload("split.c"), 0.1)
    record(tmp_path, "ls", options=["--append", "-e", "page-faults", "-c", 1])
    for options in [], ["--event", "page-faults"]:
        assert tally_json("diff", tmp_path, tmp_path, *options)["after"]["observations"] == 1


@pytest.mark.parametrize("option", ["--since", "--until", "--before-since", "--before-until"])
def test_a_bad_time_is_blamed_on_its_option(baseline, option):
    message = tally("diff", "-d", baseline, option, "bogus", status=2).stderr
    assert message.startswith(f"tally diff: {option}: 'bogus'")
