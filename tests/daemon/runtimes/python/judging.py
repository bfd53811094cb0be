"""What the stacks of each of the programs must be like. Each judge gives the samples it checked."""

import json
import re
from collections import Counter

from daemon.runtimes.stored_stacks import python_frames, python_names


def judge_shapes(stacks, output):
    """Above spin(), each stack is one that the interpreter told of. Gives samples by those."""
    told = {tuple(map(tuple, json.loads(line))) for line in output.splitlines()}
    found = Counter()
    for stack, count in stacks.items():
        frames = [frame[:3] for frame in python_frames(stack)]
        names = [name for name, _, _ in frames]
        if "spin" in names:
            callers = tuple(frames[: names.index("spin")])
            assert callers in told
            found[callers] += count
    assert set(found) == told
    return found


def judge_churn(stacks):
    checked = 0
    for stack, count in stacks.items():
        frames = python_frames(stack)
        for at, frame in enumerate(frames):
            if made := re.fullmatch(r"f_(\d+)", frame.name):
                kind = int(made[1]) % 3
                assert frame.file == f"file_{made[1]}"
                assert frames[at - 1].name == f"caller_{kind}"
                assert [callee.name for callee in frames[at + 1 :]] in ([], [f"callee_{kind}"])
                checked += count
            elif frame.name.startswith("callee_"):
                assert frames[at - 1].name.startswith("f_")
    return checked


def judge_calls(stacks):
    checked = 0
    for names, count in python_names(stacks).items():
        own = [name for name in names if name.startswith("a_")]
        if own:
            assert names[0].endswith("_bootstrap") and list(names[3:]) == own
            assert own == [own[-1][:length] for length in range(2, len(own[-1]) + 1)]
            checked += count
    return checked
