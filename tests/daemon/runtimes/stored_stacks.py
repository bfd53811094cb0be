"""Every frame of a session's stacks, as it is stored, with the lines of runtime frames."""

import functools
import re
from collections import Counter, namedtuple

from libsample.store.format_reader import SampleFile

Frame = namedtuple("Frame", "name file line image first_line")
Stack = namedtuple("Stack", "frames cut event")  # the outermost frame first


def _frame(file, number):
    frame = file.frames[number]
    function = file.functions[frame.function]
    line = frame.offset - function.start if function.file else 0
    return Frame(
        function.name, function.file, line, file.images[function.image].path, function.line
    )


def stored_stacks(session, measure="count"):
    stacks = Counter()
    for file in map(SampleFile, sorted(session.rglob("*.tally"))):
        frames = {}
        for row in file.rows:
            if row.stack not in frames:
                frames[row.stack] = tuple(_frame(file, n) for n in file.stacks[row.stack])
            event = file.counters[row.kind // 64]
            stacks[Stack(frames[row.stack], row.cut, event)] += getattr(row, measure)
    return stacks


def stored_facts(session):
    return SampleFile(max(session.rglob("*.tally"))).facts


def names_of(stack):
    return [frame.name for frame in stack.frames]


def is_in_order(patterns, names):
    rest = iter(names)
    return all(any(re.search(pattern, name) for name in rest) for pattern in patterns)


def frames_in(image, stack):
    return [frame for frame in stack.frames if frame.image == image]


def readable(image, stacks):
    """
    Without the odd stack that has a nameless frame, as when the page with the name was not in
    memory. If they are more than one in 200, they stay to be judged.
    """
    odd = {stack for stack in stacks if any(not f.name for f in frames_in(image, stack))}
    if sum(stacks[stack] for stack in odd) > max(1, stacks.total() / 200):
        return stacks
    return Counter({stack: count for stack, count in stacks.items() if stack not in odd})


def sums_by_names(image, stacks):
    """Sums by the names of the frames that a stack has in a runtime's image."""
    sums = Counter()
    for stack, count in stacks.items():
        sums[tuple(frame.name for frame in frames_in(image, stack))] += count
    return sums


python_frames = functools.partial(frames_in, "[python]")
python_names = functools.partial(sums_by_names, "[python]")
