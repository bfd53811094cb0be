"""`tally compare` on real runs. How often its verdicts are right is in test_verdict.c."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from harness import BUILD, TALLY, record, report_rows, run, tally, tally_json
from own_daemon import wait_for


@pytest.fixture
def work(workload):
    return workload("work.c")


def test_regression_fails_the_gate_and_its_function_is_named(work, tmp_path):
    options = ["-r", 8, "--fail-above", 20, "--format", "json"]
    result = tally("compare", *options, f"{work} 20", f"{work} 20 300", cwd=tmp_path, status=3)
    document = json.loads(result.stdout)
    assert document["verdict"] == "slower" and document["pairs"] == 8
    assert 20 < document["low"] <= document["change"] <= document["high"]
    assert document["after"]["cpu_time"] > 2 * document["before"]["cpu_time"]
    assert document["rows"][0]["symbol"] == "audit" and document["rows"][0]["before"] == 0
    assert "above the limit of 20%" in result.stderr

    assert report_rows(tmp_path / "tally_data")[0]["symbol"] == "audit"
    later = tally_json("diff", cwd=tmp_path)
    assert later["rows"][0] == document["rows"][0] and later["before"]["observations"] == 8
    assert not [note for note in later["notes"] if "drift" in note]


def test_gain_passes_and_ends_the_runs_by_itself(work, tmp_path):
    output = tally("compare", "--fail-above", 0, f"{work} 20 300", f"{work} 20", cwd=tmp_path)
    assert output.stdout.startswith("B is faster than A: CPU time -")
    assert "Wall time" in output.stdout and "audit" in output.stdout
    assert "time was up" not in output.stdout


def test_too_few_runs_cannot_tell(work, tmp_path):
    arguments = ["compare", "-r", 1, f"{work} 20", f"{work} 60", "--format", "json"]
    document = json.loads(tally(*arguments, "--fail-above", 5, cwd=tmp_path, status=4).stdout)
    assert document["verdict"] == "inconclusive" and document["high"] is None
    tally(*arguments, cwd=tmp_path)


def test_runs_come_in_pairs_of_either_order_after_a_warm_up(tmp_path):
    tally("compare", "-r", 8, "printf a >> order", "printf b >> order", cwd=tmp_path)
    order = (tmp_path / "order").read_text()
    pairs = [order[at : at + 2] for at in range(2, len(order), 2)]
    assert sorted(pairs) == ["ab"] * 4 + ["ba"] * 4


def test_short_runs_say_why_their_stacks_are_copies(tmp_path):
    tally("compare", "-r", 1, "true", "true", cwd=tmp_path)
    assert "runs are too short" in tally_json("info", cwd=tmp_path)["unwinder_reason"]


def test_waiting_is_wall_time_and_no_cpu_time(tmp_path):
    document = tally_json("compare", "--max-time", "1ms", "cat", "sleep 0.2", cwd=tmp_path)
    assert (document["stopped"], document["pairs"]) == ("time", 3)
    assert document["after"]["wall_time"] > 0.2e9 > 4 * document["after"]["cpu_time"]


@pytest.mark.parametrize("good_runs", [0, 3])
def test_failing_command_shows_its_output_and_keeps_the_old_recording(work, tmp_path, good_runs):
    before = report_rows(record(tmp_path / "tally_data", work, 20))
    failing = f"echo >> runs; echo run $(wc -l < runs); [ $(wc -l < runs) -le {good_runs} ]"
    failing += r" || { printf 'bad\033[2J' >&2; exit 3; }"
    result = tally("compare", "echo fine", failing, cwd=tmp_path, status=1)
    first, *output = result.stderr.splitlines()
    assert first.startswith("tally compare: B failed with status 3") and not result.stdout
    assert output[0] == f"run {good_runs + 1}" and output[1].startswith("bad")
    assert "\033" not in result.stderr
    assert report_rows(tmp_path / "tally_data") == before
    assert len(list((tmp_path / "tally_data").iterdir())) == 1


def test_second_comparison_replaces_the_first(work, tmp_path):
    for pairs in 3, 2:
        options = ["-r", pairs, "--format", "html", "-o", "page.html"]
        tally("compare", *options, f"{work} 20", f"{work} 30", cwd=tmp_path)
    assert (tmp_path / "page.html").read_text().startswith("<!doctype html>")
    document = tally_json("diff", cwd=tmp_path)
    assert document["before"]["observations"] == document["after"]["observations"] == 2


def test_signal_ends_it_and_leaves_nothing(tmp_path):
    command = [TALLY, "compare", "true", "[ -e warm ] && touch ran && exec sleep 60; touch warm"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_for((tmp_path / "ran").exists)
        process.terminate()
        assert process.wait(timeout=30) == 128 + signal.SIGTERM
    assert not (tmp_path / "tally_data").exists()


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["./old", "input", "./new"], 2, "two commands, each in quotes"),
        (["true", " "], 2, "two commands"),
        (["-r", "0", "true", "true"], 2, "from 1 to 1000"),
        (["--fail-above", "x", "true", "true"], 2, "not a percentage"),
        (["--max-time", "soon", "true", "true"], 2, "--max-time"),
        (["-o", "absent/page", "touch ran", "true"], 1, "cannot write absent/page"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(tmp_path, arguments, status, words):
    assert words in tally("compare", *arguments, cwd=tmp_path, status=status).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.user_sampling
def test_user_without_privilege_gets_a_verdict_and_functions(root, work, public_path):
    for program in BUILD / "tally-compare", work:
        shutil.copy(program, public_path)
    user = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", "./tally-compare"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(public_path / "cache")}
    result = run(*user, "-r", 6, "./work 20", "./work 20 300", cwd=public_path, env=environment)
    assert result.stdout.startswith("B is slower") and "audit" in result.stdout
