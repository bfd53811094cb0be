"""The stored format keeps its meaning, and doc/format.md is enough to read it."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, folded_stacks, report_rows, run, tally, tally_json
from libsample.store.format_reader import SampleFile

# Recorded by the first release from static builds of split, chain and waiting, which are gone.
# Neither it nor what is expected of it may ever change.
FROZEN = Path(__file__).with_name("version1")
# Likewise for version 2: a made-up run that was thinned to summaries, and then six seconds of the
# daemon on checkout and mailer.py.
FROZEN_2 = FROZEN.with_name("version2")
# And for its log and vital signs: the daemon saw `dies` crash once and be killed once.
FROZEN_LOG = FROZEN.with_name("version2-log")
QUESTIONS = [
    pytest.param(session, command, answer, id=f"{session.name} {command}")
    for session in (FROZEN, FROZEN_2, FROZEN_LOG)
    for command, answer in json.loads((session / "expected.json").read_text()).items()
]


def restricted(actual, expected):
    """Without the fields that documents have gained since."""
    if isinstance(expected, dict):
        return {key: restricted(actual.get(key), value) for key, value in expected.items()}
    if isinstance(expected, list) and len(actual) == len(expected):
        return list(map(restricted, actual, expected))
    return actual


@pytest.mark.parametrize("session, command, expected", QUESTIONS)
def test_released_sessions_give_the_same_answers(session, command, expected, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    assert restricted(tally_json(*command.split(), "-d", session), expected) == expected


def test_second_reader_finds_a_summarys_totals_in_its_subsample():
    summary = SampleFile(FROZEN_2 / "000001-000001-000008-4.summary")
    rows = report_rows(FROZEN_2, "--event", "cpu-clock", "--until", "2024-01-01", "--by", "cgroup")
    weights = Counter()
    for row in (row for row in summary.rows if row.kind >> 6 & 255 == 0):
        weights[summary.threads[row.thread][3]] += row.weight
    assert weights == {row["cgroup"]: row["value"] for row in rows}


@pytest.mark.parametrize(
    "stored", [FROZEN, FROZEN.with_suffix(".archive")], ids=["session", "archive"]
)
def test_first_release_gives_the_same_stacks(stored):
    folded = tally("export", "-d", stored, "--format", "folded", "--no-inline").stdout
    assert sorted(folded.splitlines()) == (FROZEN / "expected.folded").read_text().splitlines()


def read_by_the_document(session):
    return [SampleFile(path) for path in sorted(session.glob("*.tally"))]


def test_second_reader_finds_the_same_stacks():
    stacks = Counter()
    for file in read_by_the_document(FROZEN):
        for row in (row for row in file.rows if file.counters[row.kind >> 6] == "cpu-clock"):
            marks = ["[truncated]"] * (row.kind & 1)
            stacks[(file.threads[row.thread][2], *marks, *file.names(row.stack))] += row.count
    ours = Counter()
    for stack, count in folded_stacks(FROZEN, "--no-inline").items():
        ours[tuple("" if "+0x" in name else name.removesuffix("_[k]") for name in stack)] += count
    assert stacks == ours


def test_second_reader_agrees_on_what_is_written_today(tmp_path):
    options = ["--cpus", 3, "--duration", "20s", "--flush", 1]
    run(BUILD / "tests/generate_day", "-d", tmp_path, *options)
    (file,) = read_by_the_document(tmp_path)
    stacks, weights = Counter(), Counter()
    for row in file.rows:
        stacks[len(file.stacks[row.stack])] += row.count
        weights[file.threads[row.thread][1], row.cpu] += row.weight
    for stack, count in folded_stacks(tmp_path).items():
        stacks[len(stack) - 1] -= count
    assert not any(stacks.values())
    rows = report_rows(tmp_path, "--by", "tid,cpu")
    assert weights == {(row["tid"], row["cpu"]): row["value"] for row in rows}


@pytest.fixture
def first_file(tmp_path):
    return Path(shutil.copytree(FROZEN, tmp_path / "copy")) / "000001-000001.tally"


def test_damaged_file_is_named_and_the_rest_is_reported(first_file):
    content = bytearray(first_file.read_bytes())
    content[1100] ^= 1
    first_file.write_bytes(content)
    result = tally("report", "-d", first_file.parent)
    assert f"{first_file} is damaged" in result.stderr
    assert "[damaged]" in result.stdout and "burn" in result.stdout


def test_newer_version_is_refused_by_number(first_file):
    content = bytearray(first_file.read_bytes())
    content[8] = 3
    first_file.write_bytes(content)
    assert "format version 3" in tally("report", "-d", first_file.parent, status=1).stderr
