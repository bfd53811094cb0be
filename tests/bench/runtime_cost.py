"""The figures that the benchmarks of all runtimes have."""

import tempfile
from pathlib import Path

from daemon.runtimes.stored_stacks import frames_in, stored_facts, stored_stacks
from daemon.runtimes.ways import UNPRIVILEGED
from harness import TALLY, compile_program, tally

from bench.bench_unwind import record_timed
from bench.cost import cost_of


def new_session(scratch):
    """A recording keeps the files of an earlier one in its folder, and those would count too."""
    return Path(tempfile.mkdtemp(dir=scratch)) / "session"


def share_whole(session, image):
    """Percent of the samples that are not cut, and have all their frames of the runtime, named."""
    stacks = stored_stacks(session)
    spoilt = int(stored_facts(session)["runtime-missed"])
    for stack, count in stacks.items():
        if stack.cut or not all(frame.name for frame in frames_in(image, stack)):
            spoilt += count
    return 100 * (1 - spoilt / stacks.total())


def share_read(session):
    """Percent of the samples inside the runtime that have its frames."""
    facts = stored_facts(session)
    return 100 * (1 - int(facts["runtime-missed"]) / int(facts["runtime-stacks"]))


def interrupt_time(scratch):
    """Microseconds that a sample takes from its thread, without the BPF program."""
    interruptions = compile_program("interruptions.c", scratch / "interruptions")
    in_program, gap = record_timed(scratch / "gaps", 4000, interruptions, 2)
    return int(gap) / 1000 - in_program


def measure_with_bpf(figures, scratch, what, image, command, whole=99):
    interrupt = interrupt_time(scratch)
    for rate, limit in (49, 0.3), (999, 3):
        in_program, _ = record_timed(new_session(scratch), rate, *command)
        figures.value(f"{what}: the BPF program at {rate} Hz", in_program, "us")
        slowdown = (interrupt + in_program) * rate / 1e4
        figures.value(f"{what}: slowdown at {rate} Hz", slowdown, "%", at_most=limit)
    # Not under the timing's shell: a command's name tells tally which runtime to be ready for.
    tally("record", "-d", session := new_session(scratch), "-F", 999, "--", *command)
    share = share_whole(session, image)
    figures.value(f"{what}: whole and named stacks", share, "%", at_least=whole)


def measure_without_privilege(figures, scratch, what, command, named=95):
    """The cost is all of tally's CPU time, and the interrupts, which copy the stack."""
    session = new_session(scratch)
    interruptions = compile_program("interruptions.c", scratch / "interruptions")
    gap = UNPRIVILEGED.record(scratch, interruptions, 2, options=["-F", 4000]).output
    cost = cost_of(*UNPRIVILEGED.prefix, TALLY, "record", "-d", session, "-F", 99, "--", *command)
    share = cost.own_cpu / (cost.cpu - cost.own_cpu) + int(gap) * 99 / 1e9
    figures.value(f"{what}, unprivileged: samples named", share_read(session), "%", at_least=named)
    figures.value(f"{what}, unprivileged: cost at 99 Hz", 100 * share, "%", at_most=2)
