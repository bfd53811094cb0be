"""Reading gives one answer on any number of cores, within its memory, and from relative times."""

import os

import pytest
from harness import TALLY, report_rows, run
from scripted import START, varied_session


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return varied_session(tmp_path_factory.mktemp("reading") / "session", minutes=55)


@pytest.mark.parametrize(
    "words",
    [
        "report --by pid,comm,cgroup,symbol --format json",
        "report --inclusive --format json",
        "report --processes",
        "report --tree -e wall",
        "timeline --by symbol --format json",
        "export --format folded",
    ],
)
def test_one_core_gives_what_all_do(session, words):
    command = [TALLY, *words.split(), "-d", session]
    alone = run("taskset", "-c", min(os.sched_getaffinity(0)), *command)
    assert alone.stdout == run(*command).stdout != ""


def test_times_with_a_plus_count_from_the_start(session):
    expected = report_rows(session, "--since", f"@{START + 150}", "--until", f"@{START + 750}")
    assert report_rows(session, "--since", "+2.5m", "--until", "+10m") == expected
    assert report_rows(session, "--since", f"@{START + 150}", "--until", "+600s") == expected
    assert report_rows(session, "--until", "+90s") == report_rows(
        session, "--until", f"@{START + 90}"
    )


@pytest.mark.heavy
def test_stacks_that_do_not_fit_are_refused_or_estimated_within_the_memory(whole, tmp_path):
    def tree(*options, status):
        measured = ["time", "-f", "%M", "-o", tmp_path / "peak", TALLY, "report", "-d", whole]
        result = run(*measured, "--tree", *options, status=status)
        assert int((tmp_path / "peak").read_text().split()[-1]) * 1024 < 256e6
        return result

    assert "Add --estimate" in tree("--exact", status=1).stderr
    assert "margin" in tree("--estimate", status=0).stdout
