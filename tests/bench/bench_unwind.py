"""Whole stacks at 999 Hz, warm-up included, and what sampling takes from the workload. That is far
below the noise between two runs, so it is the time of one sample times the rate: the BPF program's
mean on `compile.cpp`, as the kernel times it, plus the rest of the interrupt, as seen by a loop
that reads the clock."""

import contextlib
import ctypes
import os
import re

from harness import compile_program, record, tally, tally_json

from bench.cost import COMPILE

BPF_SYSCALL = {"x86_64": 321, "aarch64": 280}
BPF_ENABLE_STATS = 32


@contextlib.contextmanager
def timing_of_bpf_programs():
    run_time = ctypes.c_uint32(0)
    number = BPF_SYSCALL[os.uname().machine]
    descriptor = ctypes.CDLL(None).syscall(number, BPF_ENABLE_STATS, ctypes.byref(run_time), 4)
    assert descriptor >= 0, "timing BPF programs needs root"
    try:
        yield
    finally:
        os.close(descriptor)


def record_timed(session, rate, *command):
    """The program's mean time for a sample in microseconds, and the command's first line."""
    script = '"$@"; cat /proc/$PPID/fdinfo/* 2>/dev/null || :'
    options = "-d", session, "-F", rate, "--unwinder=bpf"
    with timing_of_bpf_programs():
        output = tally("record", *options, "--", "sh", "-c", script, "sh", *command).stdout
    programs = re.findall(r"run_time_ns:\s+(\d+)\s+run_cnt:\s+(\d+)", output)
    time, count = (sum(map(int, column)) for column in zip(*programs))
    return time / count / 1000, output.split("\n")[0]


def whole_stacks(figures, what, session):
    info = tally_json("info", "-d", session)
    share = 100 * (1 - info["truncated"] / info["samples"])
    figures.value(f"whole stacks, {what}", share, "%", at_least=99)


def measure(figures, scratch):
    session = scratch / "session"
    chain = compile_program("chain.c", scratch / "chain")
    whole_stacks(figures, "`chain 4 700`", record(session, chain, 4, 700))
    hard_stacks = compile_program("hard_stacks.c", scratch / "hard_stacks")
    whole_stacks(figures, "a 128 KiB frame", record(session, hard_stacks, "huge", 2))

    interruptions = compile_program("interruptions.c", scratch / "interruptions")
    in_program, gap = record_timed(session, 4000, interruptions, 2)
    interrupt = int(gap) / 1000 - in_program
    figures.value("a sample's interrupt, without the program", interrupt, "us")

    for rate, limit in (49, 0.2), (999, 2.5):
        in_program, _ = record_timed(session, rate, *COMPILE)
        figures.value(f"the program on `compile.cpp` at {rate} Hz", in_program, "us")
        slowdown = (interrupt + in_program) * rate / 1e4
        figures.value(f"slowdown of `compile.cpp` at {rate} Hz", slowdown, "%", at_most=limit)
    whole_stacks(figures, "`compile.cpp`", session)
