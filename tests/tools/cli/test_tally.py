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
