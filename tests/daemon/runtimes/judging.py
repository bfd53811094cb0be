"""What stacks must be like in the programs that each language has: shapes, and churn."""

import json
import re
from collections import Counter

from daemon.runtimes.stored_stacks import frames_in, readable


def judge_shapes(image, spin, stacks, output):
    """Above SPIN, each stack is one that the runtime told of. Gives samples by those."""
    told = {tuple(map(tuple, json.loads(line))) for line in output.splitlines()}
    found = Counter()
    for stack, count in readable(image, stacks).items():
        frames = [frame[:3] for frame in frames_in(image, stack)]
        names = [name for name, _, _ in frames]
        if spin in names:
            callers = tuple(frames[: names.index(spin)])
            assert callers in told
            found[callers] += count
    assert set(found) == told
    return found


def judge_churn(image, stacks):
    checked = 0
    for stack, count in readable(image, stacks).items():
        frames = frames_in(image, stack)
        for at, frame in enumerate(frames):
            if made := re.fullmatch(r"f_(\d+)", frame.name):
                kind = int(made[1]) % 3
                assert frame.file.split("/")[-1] == f"file_{made[1]}"
                assert frames[at - 1].name == f"caller_{kind}"
                assert [callee.name for callee in frames[at + 1 :]] in ([], [f"callee_{kind}"])
                checked += count
            elif frame.name.startswith("callee_"):
                assert frames[at - 1].name.startswith("f_")
    return checked
