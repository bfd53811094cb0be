"""The `tally` command itself."""

import pytest
from harness import tally


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("reprot", "'tally report'"),
        ("RECROD", "'tally record'"),
        ("anotate", "'tally annotate'"),
        ("time", "'tally timeline'"),
        ("--status", "'tally status'"),
        ("stap", "'tally stat' or 'tally stop'"),
    ],
)
def test_mistyped_command_gets_the_nearest(typed, meant):
    assert tally(typed, status=2).stderr.endswith(f"Did you mean {meant}?\n")


@pytest.mark.parametrize("typed", ["", "xylophone", "r" * 5000])
def test_word_like_no_command_gets_no_guess(typed):
    assert tally(typed, status=2).stderr.endswith("Try 'tally --help'.\n")


@pytest.mark.parametrize(
    "words, status, advice",
    [
        ("report --inclusve", 2, "Did you mean --inclusive?"),
        ("record --frequncy=9 true", 125, "Did you mean --frequency?"),
        ("report saved", 2, "is named with -d"),
        ("log -d saved --wait disk", 2, "--wait"),
        ("status -d missing", 1, "missing, which does not exist"),
    ],
)
def test_an_ordinary_slip_gets_advice(words, status, advice, tmp_path):
    (tmp_path / "saved").mkdir()
    result = tally(*words.split(), cwd=tmp_path, status=status)
    assert advice in result.stdout + result.stderr
