"""A fiber's stack is whole at its entry, and has nothing from what lay in its memory before."""

import pytest
from harness import record
from daemon.unwind.expected_stacks import TRUNCATED, user_stacks

ROOTS = {
    "makecontext": (),
    "zero": (),
    "function": (),
    "stub": ("finishing_stub",),
    "called": ("calling_stub",),
    "rubbish": (TRUNCATED,),
}


def settled(stacks):
    """The one stack that nearly all samples have. Any other is a part of it, and marked."""
    (usual, count), *others = stacks.most_common()
    assert count > 0.9 * stacks.total()
    for stack, _ in others:
        assert stack == (TRUNCATED, *usual[-len(stack) + 1 :])
    return usual


@pytest.mark.parametrize("kind", ROOTS)
def test_stack_ends_at_the_entry_of_a_fiber(analysis, workload, tmp_path, unwinder, kind):
    options = ["--unwinder", unwinder]
    session = record(tmp_path / "session", workload("fibers.c"), kind, 0.1, options=options)
    assert settled(user_stacks(session, "spin")) == (*ROOTS[kind], "fiber_entry", "spin")


def test_boost_fiber_has_its_maker_as_its_root(analysis, workload, tmp_path, unwinder):
    program = workload("boost_fiber.cpp", "-lboost_context", compiler="g++")
    session = record(tmp_path / "session", program, options=["--unwinder", unwinder])
    first, entry, *_ = settled(user_stacks(session, "spin"))
    assert first == "make_fcontext" and "fiber_entry" in entry
