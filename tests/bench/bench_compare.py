"""Verdicts on work.c, about 20 ms a run, beside a neighbour whose load comes and goes.

The neighbour is a process that copies memory for 0.1 to 3 s, and then rests as long.
Each row is 2 comparisons, or 40 with TALLY_BENCH_LARGE. A regression is called when the gate fails:
`compare --fail-above 0`, or `record --repeat 5` of each side and then `diff --fail-above 0`.
TALLY_BENCH_MAX_TIME replaces compare's time limit of 60 s.
"""

import contextlib
import multiprocessing
import os
import random
import time

from harness import compile_program, record, tally

COMPARISONS = 40 if os.environ.get("TALLY_BENCH_LARGE") else 2
MAX_TIME = os.environ.get("TALLY_BENCH_MAX_TIME", "60s")
ROUNDS = 20


def come_and_go():
    choose = random.Random(1)
    memory = bytearray(32 << 20)
    while True:
        until = time.monotonic() + choose.uniform(0.1, 3)
        while time.monotonic() < until:
            bytes(memory)
        time.sleep(choose.uniform(0.1, 3))


@contextlib.contextmanager
def neighbour():
    process = multiprocessing.Process(target=come_and_go)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def fails_gate(*arguments):
    result = tally(*arguments, "--fail-above", 0, status=None)
    assert result.returncode in (0, 3, 4), result.stderr
    return result.returncode == 3


def measure(figures, scratch):
    work = compile_program("work.c", scratch / "work")
    session = scratch / "session"

    def by_compare(rounds):
        commands = f"{work} {ROUNDS}", f"{work} {rounds}"
        return fails_gate("compare", "-d", session, "--max-time", MAX_TIME, *commands)

    def by_diff(rounds):
        for side in ROUNDS, rounds:
            record(session, work, side, options=["--repeat", 5])
        return fails_gate("diff", "-d", session)

    cases = [
        ("5% more work", ROUNDS * 105 // 100, dict(at_least=COMPARISONS * 36 // 40)),
        ("one program against itself", ROUNDS, dict(at_most=COMPARISONS // 40)),
        ("10% less work", ROUNDS * 90 // 100, dict(at_most=0)),
    ]
    with neighbour():
        for case, rounds, target in cases:
            start = time.monotonic()
            calls = sum(by_compare(rounds) for _ in range(COMPARISONS))
            seconds = (time.monotonic() - start) / COMPARISONS
            figures.value(f"{case}: regressions called by compare", calls, "", **target)
            figures.value(f"{case}: mean time that compare took", seconds, "s")
            calls = sum(by_diff(rounds) for _ in range(COMPARISONS))
            figures.value(f"{case}: regressions called by record and diff", calls, "")
