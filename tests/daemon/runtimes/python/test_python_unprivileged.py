"""Python's frames without BPF. How many are read depends on the load, but none may be wrong."""

import itertools
import os
import threading

import pytest
from daemon.runtimes.python.judging import judge_calls, judge_churn, judge_shapes
from daemon.runtimes.pythons import DEBIAN, PROGRAMS
from daemon.runtimes.stored_stacks import names_of, python_frames, stored_facts, stored_stacks
from harness import tally

pytestmark = pytest.mark.user_sampling


def test_stacks_are_the_tracebacks(unprivileged, tmp_path):
    shapes = "methods callback generators threads forked deep".split()
    session, output = unprivileged.record(tmp_path, DEBIAN, PROGRAMS / "shapes.py", 0.25, *shapes)
    judge_shapes(stored_stacks(session), output)


def test_functions_that_reuse_an_address_keep_their_own_names(unprivileged, python, tmp_path):
    session, _ = unprivileged.record(tmp_path, python, PROGRAMS / "churn.py", 0.4)
    assert judge_churn(stored_stacks(session)) > 10


def test_many_threads_have_their_own_frames_or_are_counted(unprivileged, python, tmp_path):
    session, _ = unprivileged.record(tmp_path, python, PROGRAMS / "calls.py", 500000, 64)
    stacks, facts = stored_stacks(session), stored_facts(session)
    assert judge_calls(stacks) > 10
    named = sum(count for stack, count in stacks.items() if python_frames(stack))
    assert int(facts["runtime-stacks"]) - int(facts["runtime-missed"]) == named
    bare = [s for s in stacks if "_PyEval_EvalFrameDefault" in names_of(s) and not python_frames(s)]
    assert sum(stacks[stack] for stack in bare) <= int(facts["runtime-missed"])


def move_about(pid_file, done):
    """As an idle CPU would, takes the process away from wherever it is being read."""
    for cpu in itertools.cycle(os.sched_getaffinity(0)):
        if done.wait(0.0002):
            return
        try:
            for tid in os.listdir(f"/proc/{int(pid_file.read_text())}/task"):
                os.sched_setaffinity(int(tid), [cpu])
        except (OSError, ValueError):
            continue  # It has not started, or has ended.


def test_thread_that_moves_to_another_cpu_gets_no_wrong_stack(unprivileged, tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    done = threading.Event()
    mover = threading.Thread(target=move_about, args=[tmp_path / "pid", done])
    mover.start()
    command = "sh", "-c", 'echo $$ > $0; exec "$@"', tmp_path / "pid"
    try:
        session, _ = unprivileged.record(tmp_path, *command, DEBIAN, PROGRAMS / "calls.py", 1000000)
    finally:
        done.set()
        mover.join()
    assert judge_calls(stored_stacks(session)) > 10


UNREADABLE = """
import ctypes, time
PR_SET_DUMPABLE = 4
while time.process_time() < 0.1: pass
ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)
while time.process_time() < 0.3: pass
"""


def test_process_that_may_not_be_read_is_told_of(unprivileged, tmp_path):
    session, _ = unprivileged.record(tmp_path, DEBIAN, "-c", UNREADABLE)
    assert "may not read its memory" in tally("report", "-d", session).stdout
