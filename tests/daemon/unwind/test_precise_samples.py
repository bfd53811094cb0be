"""A precise sample has the address of its instruction, and the registers from after it. A guest
has no counter that gives those, so a breakpoint on the next instruction stands in for one."""

import itertools
import os
import re
import struct

import pytest
from harness import folded_stacks, run, tally
from daemon.unwind.expected_stacks import TRUNCATED

RECORD_SAMPLE = 9
EXACT_IP = 1 << 14


def instructions(program, function):
    text = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", program).stdout
    return [(int(at, 16), what) for at, what in re.findall(r"^ +(\w+):\t(.*)", text, re.MULTILINE)]


def make_precise(path, after, instruction):
    data = bytearray(path.read_bytes())
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, misc, length = struct.unpack_from("<IHH", data, at)
        if kind == RECORD_SAMPLE:
            struct.pack_into("<H", data, at + 4, misc | EXACT_IP)
            # The sample's address and the registers come before the stack, in under 256 bytes.
            old, new = struct.pack("<Q", after), struct.pack("<Q", instruction)
            data[at : at + 256] = data[at : at + 256].replace(old, new)
        at += length
    path.write_bytes(data)


@pytest.fixture
def program(root, analysis, workload):
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64")
    return workload("hard_stacks.c", "-no-pie", "-fcf-protection=none")


def imported_stack(program, case, directory, after, instruction):
    data = directory / "perf.data"
    options = "-N", "-e", f"mem:{after:#x}:x", "-c", 1, "--call-graph", "dwarf", "-o", data
    run("perf", "record", *options, "--", program, case, 0)
    make_precise(data, after, instruction)
    tally("import", "-d", directory / "session", data)
    (stack,) = folded_stacks(directory / "session", "--no-inline")
    return stack[1:]


def test_sample_at_a_call_belongs_to_the_caller(program, tmp_path):
    (call,) = (at for at, what in instructions(program, "ends_in_a_call") if "<spin>" in what)
    stack = imported_stack(program, "noreturn", tmp_path, instructions(program, "spin")[0][0], call)
    assert stack[0] == "_start" and stack[-2:] == ("main", "ends_in_a_call")


def test_sample_at_a_push_is_whole(program, tmp_path):
    pairs = itertools.pairwise(instructions(program, "spin"))
    first, second = next((at, then) for (at, what), (then, _) in pairs if what.startswith("push"))
    stack = imported_stack(program, "noreturn", tmp_path, second, first)
    assert stack[0] == "_start" and stack[-3:] == ("main", "ends_in_a_call", "spin")


def test_sample_at_a_return_has_lost_its_caller_and_is_marked(program, tmp_path):
    ret = next(
        at for at, what in instructions(program, "reads_the_clock") if what.startswith("ret")
    )
    main = instructions(program, "main")
    (after,) = (main[i + 1][0] for i, (_, what) in enumerate(main) if re.match(r"call +\*", what))
    assert imported_stack(program, "clock", tmp_path, after, ret) == (TRUNCATED, "reads_the_clock")
