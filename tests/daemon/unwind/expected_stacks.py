"""Judges the stacks of a session against the frames that its workload is known to have."""

from collections import Counter

from harness import folded_stacks

TRUNCATED = "[truncated]"


def user_stacks(session, leaf):
    """The samples that pass through LEAF, by their frames as far as that."""
    stacks = Counter()
    for stack, count in folded_stacks(session, "--no-inline").items():
        if leaf in stack:
            stacks[stack[1 : stack.index(leaf) + 1]] += count
    assert stacks.total() > 50
    return stacks


def share_whole(session, *expected):
    """Requires each stack to end in these frames, None being any, or else to be marked."""
    stacks = user_stacks(session, expected[-1])
    for stack in stacks:
        frames = stack[1:] if stack[0] == TRUNCATED else stack
        assert stack[0] == TRUNCATED or len(frames) > len(expected), stack
        for frame, name in zip(reversed(frames), reversed(expected)):
            assert name in (None, frame), stack
    return sum(count for stack, count in stacks.items() if stack[0] != TRUNCATED) / stacks.total()
