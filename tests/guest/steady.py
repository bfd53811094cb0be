"""Judges the stacks that a guest recorded of the workload steady.c."""

import re

from harness import folded_stacks, tally


def assert_whole_stacks(session, image, *selection, work="work"):
    """Nearly every sample that was taken in the program's own code is whole, and in WORK."""
    stacks = folded_stacks(session, "--no-inline", "--image", image, *selection)
    expected = rf"[^;]*;_start;[^;]*;[^;]*;main;sort_pair;([^;]*(sort|libc)[^;]*;)+compare;{work}"
    right = sum(n for stack, n in stacks.items() if re.fullmatch(expected, ";".join(stack)))
    enough = right >= max(10, 0.9 * stacks.total())
    assert enough, f"{stacks}\n{tally('info', '-d', session).stdout}"
