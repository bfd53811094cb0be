"""Python's frames with BPF, on every version, against what the interpreter itself says."""

import shutil
import subprocess
from collections import Counter

import pytest
from daemon.runtimes.python.judging import judge_calls, judge_churn, judge_shapes
from daemon.runtimes.pythons import PROGRAMS, setting
from daemon.runtimes.stored_stacks import (
    is_in_order,
    names_of,
    python_frames,
    python_names,
    stored_facts,
    stored_stacks,
)
from harness import SOURCE, compile_program, run

SHAPES = "split methods callback generators coroutines threads forked größe_計算".split()
LOOP = "_PyEval_EvalFrameDefault"


def test_layout_is_that_of_the_headers(python, tmp_path):
    headers = setting(python, "INCLUDEPY")
    flags = ["-w", f"-I{headers}", f"-I{headers}/internal/mimalloc"]
    printer = compile_program(PROGRAMS.parent / "print_layout.c", tmp_path / "printer", *flags)
    row = [member for member in run(printer).stdout.split(",\n")[:-1] if member[-2:] != " 0"]
    table = " ".join((SOURCE / "daemon/runtimes/python/layouts.c").read_text().split())
    assert "{ " + ", ".join(row) + " }" in table


def test_stacks_are_the_tracebacks_and_keep_their_shares(python, bpf, tmp_path):
    command = python, PROGRAMS / "shapes.py", 0.06, *SHAPES
    session, output = bpf.record(tmp_path, *command)
    stacks = stored_stacks(session)
    judge_shapes(stacks, output)

    times = Counter()
    for names, weight in python_names(stored_stacks(session, "weight")).items():
        times[names[-2].split(".")[-1] if names[-1:] == ("spin",) else None] += weight
    assert times["three"] / (times["three"] + times["one"]) == pytest.approx(0.75, abs=0.05)

    spinning = [s for s in stacks if python_frames(s) and python_frames(s)[-1].name == "spin"]
    source = (PROGRAMS / "shapes.py").read_text().splitlines()
    lines = Counter()
    for stack in spinning:
        lines[source[python_frames(stack)[-1].line - 1].strip()] += stacks[stack]
    assert lines["i * i"] + lines["for i in range(2000):"] > 0.8 * lines.total()
    assert sum(stacks[stack] for stack in spinning if not stack.cut) > 0.99 * lines.total()

    # Between any two runs of Python's frames lies the loop that runs the outer one.
    for stack in spinning:
        names = names_of(stack)
        after = names[names.index("spin") + 1]
        assert after.startswith(LOOP) or not after
        if "callback" in names and not stack.cut:
            order = ["Py_RunMain|pymain_", "^callback$", LOOP, "lambda", "^sub$", LOOP, "lambda"]
            assert is_in_order(order + ["^spin$"], names)


def test_a_thousand_frames(python, bpf, tmp_path):
    session, output = bpf.record(
        tmp_path, python, PROGRAMS / "shapes.py", 0.15, "deep", options=["-F", 199]
    )
    (callers,) = judge_shapes(stored_stacks(session), output)
    assert len(callers) == 1000


def test_functions_that_reuse_an_address_keep_their_own_names(python, bpf, tmp_path):
    session, output = bpf.record(tmp_path, python, PROGRAMS / "churn.py", 0.4, options=["-F", 4999])
    made, addresses = map(int, output.split())
    assert addresses < made / 2 or setting(python, "Py_GIL_DISABLED") == "1"
    assert judge_churn(stored_stacks(session)) > 200


def test_no_caller_is_lost_in_the_middle_of_a_call(python, bpf, tmp_path):
    command = python, PROGRAMS / "calls.py", 900000, 4
    stacks = stored_stacks(bpf.record(tmp_path, *command, options=["-F", 9999]).session)
    assert judge_calls(stacks) > 1000
    facts = stored_facts(tmp_path / "session")
    assert int(facts["runtime-missed"]) < 0.1 * int(facts["runtime-stacks"])


def test_subinterpreter_runs_inside_its_host(python, bpf, tmp_path):
    bpf.record(tmp_path, python, PROGRAMS / "subinterpreter.py", 0.15)
    stacks = python_names(stored_stacks(tmp_path / "session"))
    inside = {names: count for names, count in stacks.items() if "guest" in names}
    assert list(inside) == [("<module>", "host", "<module>", "guest")]
    assert sum(inside.values()) > 50


def test_stripped_program_at_another_path(python, bpf, tmp_path):
    stripped = shutil.copy(python.resolve(), tmp_path / "service")
    run("strip", stripped)
    home = f"PYTHONHOME={python.parent.parent}"
    command = "env", home, stripped, PROGRAMS / "calls.py", 600000
    stacks = stored_stacks(bpf.record(tmp_path, *command, options=["-F", 4999]).session)
    assert judge_calls(stacks) > 100


def test_program_that_embeds_libpython(python, bpf, tmp_path):
    library = setting(python, "LIBDIR")
    flags = [f"-I{setting(python, 'INCLUDEPY')}", f"-L{library}", f"-Wl,-rpath,{library}"]
    flags += [f"-lpython{setting(python, 'LDVERSION')}"]
    host = compile_program(PROGRAMS / "embeds.c", tmp_path / "host", *flags)
    command = "env", f"PYTHONHOME={python.parent.parent}", host, 0.1
    stacks = stored_stacks(bpf.record(tmp_path, *command).session)
    inside = [names_of(stack) for stack in stacks if "host_spin" in names_of(stack)]
    order = ["^main$", "^<module>$", "^plugin$", "^host_work$", "^host_spin$"]
    assert inside and all(is_in_order(order, names) for names in inside)


def test_waits_of_a_process_that_was_already_running(python, bpf, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, PROGRAMS / "waiting.py"], **pipes) as running:
        running.stdout.readline()
        bpf.record(tmp_path, "sleep", 2.2, options=["--off-cpu", "-p", running.pid])
    waits = stored_stacks(tmp_path / "session", "weight")
    times = python_names({s: weight for s, weight in waits.items() if s.event == "off-cpu"})
    assert times["<module>", "wait_for_input"] > 2e9
    assert sum(t for names, t in times.items() if names[-2:] == ("keep_napping", "nap")) > 1e9
