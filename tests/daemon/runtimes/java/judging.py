"""What must be true of the stacks of the Java programs, wherever they were recorded."""

import re
from collections import Counter

from daemon.runtimes.stored_stacks import frames_in, readable, sums_by_names

CALLERS = {
    "Calls.main": None,
    "Calls.round": "Calls.main",
    "Calls$First.take": "Calls.round",
    "Calls$Second.take": "Calls.round",
    "Calls$Third.take": "Calls.round",
    "Calls.add": "Calls$First.take",
    "Calls.copy": "Calls$Second.take",
    "Calls.allocate": "Calls$Third.take",
}
FIRST_LINES = [19, 11]  # of the first statements of Shapes.work and Shapes.spin
SHAPES = "three one total größe𝒳 descend calledByC reflected handled act lambda$main$0".split()


def java_frames(stack):
    return frames_in("[java]", stack)


def traces_of(output):
    """The callers of `work`, outermost first, without the numbers and lines of hidden classes."""
    traces = set()
    for line in output.splitlines():
        frames = re.sub(r"/(0x)?[0-9a-f]+\.", ".", line)
        frames = re.sub(r":1\d{6};", ":0;", frames).rstrip(";").split(";")
        traces.add(tuple(reversed(frames[1:])))
    return traces


def judge_shapes(stacks, output):
    """Gives the samples in each shape."""
    traces, seen = traces_of(output), Counter()
    for stack, count in readable("[java]", stacks).items():
        frames = java_frames(stack)
        if [frame.name for frame in frames[-2:]] == ["shop.Shapes.work", "shop.Shapes.spin"]:
            assert tuple(f"{frame.name}:{frame.line}" for frame in frames[:-2]) in traces
            assert frames[-1].file == "shop/Shapes.java"
            assert [frame.first_line for frame in frames[-2:]] == FIRST_LINES
            seen[frames[-3].name.split(".")[-1]] += count
    assert seen.keys() == set(SHAPES)
    return seen


def judge_calls(stacks):
    """No caller is skipped. Gives the share of the program's samples that reach `main`."""
    whole = total = 0
    for stack, count in readable("[java]", stacks).items():
        names = [frame.name for frame in java_frames(stack)]
        if not CALLERS.keys() & set(names) and not (
            stack.cut and stack.frames and stack.frames[0].image == "[stubs]"
        ):
            continue
        for caller, name in zip([None] + names, names):
            assert name not in CALLERS or CALLERS[name] == caller or (stack.cut and not caller)
        total += count
        whole += count * (names[:1] == ["Calls.main"])
    assert total > 200
    return whole / total


def judge_churn(stacks):
    """Gives the number of classes that were seen, each of them under its own name."""
    seen = set()
    for names in sums_by_names("[java]", readable("[java]", stacks)):
        for caller, name in zip(names, names[1:]):
            if name.startswith("Churn.mark"):
                number = int(re.fullmatch(r"Made1(\d+)\.run", caller)[1])
                assert name == f"Churn.mark{number % 3}"
                seen.add(number)
    return len(seen)
