"""Interpreters that are corrupt, hostile or unknown, and what is stored of a real one's heap."""

import pytest
from daemon.runtimes.python.judging import judge_calls
from daemon.runtimes.pythons import DEBIAN, PROGRAMS
from daemon.runtimes.stored_stacks import names_of, python_names, stored_facts, stored_stacks
from daemon.service.test_security import everything_stored
from harness import built_with_asan, run, tally
from own_daemon import wait_for


@pytest.fixture
def impostor(workload):
    return workload(PROGRAMS / "impostor.c", "-rdynamic")


def names_stored(way, directory, *command):
    stacks = stored_stacks(way.record(directory, *command).session)
    assert any("_PyEval_EvalFrameDefault" in names_of(stack) for stack in stacks)
    return {name for names in python_names(stacks) for name in names} - {""}


@pytest.mark.parametrize(
    "fault, names",
    [
        ("none", {"plausible"}),
        ("frame-circle", {"plausible"}),
        ("thread-circle", set()),
        ("name-type", set()),
        ("name-length", set()),
        ("code-type", set()),
    ],
)
def test_only_what_passes_every_check_is_a_name(bpf, impostor, tmp_path, fault, names):
    assert names_stored(bpf, tmp_path, impostor, fault, 0.15) == names


def test_scrambled_structures_lose_no_sample(way, impostor, tmp_path):
    session, _ = way.record(tmp_path, impostor, "scramble", 0.3)
    assert stored_stacks(session, "weight").total() > 0.25e9


@pytest.mark.parametrize("version", ["0x030f00f0", "0x030c00b1", "0x040000f0"])
def test_unknown_version_gets_native_frames_and_one_note(bpf, workload, tmp_path, version):
    program = workload(PROGRAMS / "impostor.c", "-rdynamic", f"-DVERSION={version}")
    assert not names_stored(bpf, tmp_path, "sh", "-c", "$0 none 0.1; $0 none 0.1", program)
    report = tally("report", "-d", tmp_path / "session").stdout
    (note,) = [line for line in report.splitlines() if "Python" in line]
    assert "native frames only" in note and "3.8 to 3.14" in note


def honest_python_is_named(daemon):
    run(*daemon.cgroup.command(DEBIAN, PROGRAMS / "calls.py", 100000))
    daemon.flush()
    return judge_calls(stored_stacks(daemon.directory))


@pytest.mark.parametrize("unwinder", ["bpf", "copy"])
def test_memory_that_never_comes_holds_nothing_up(bpf, daemon, impostor, unwinder):
    daemon.start("-F", 499, "--unwinder", unwinder)
    stuck = daemon.cgroup.start(impostor, "stuck-page", 60)
    wait_for(lambda: daemon.flush() and daemon.status()["samples"] > 100 or stuck.poll())
    if stuck.poll() == 77:
        pytest.skip("needs userfaultfd")
    if unwinder == "bpf":
        wait_for(lambda: honest_python_is_named(daemon))
    daemon.stop()
    assert stuck.poll() is None
    assert int(stored_facts(daemon.directory)["runtime-stacks"]) > 0


def test_endless_new_functions_leave_the_daemon_small(bpf, daemon, impostor):
    daemon.start("-F", 4999)
    flood, heap = daemon.cgroup.start(impostor, "flood", 1.5), []
    wait_for(lambda: heap.append(daemon.heap_megabytes()) or flood.poll() is not None)
    daemon.flush()
    assert len(python_names(stored_stacks(daemon.directory))) > 500  # each has 64 KiB of lines
    assert max(heap) < 32 or built_with_asan()
    wait_for(lambda: honest_python_is_named(daemon))


SECRETS = '''
import time
def visible(argument="SECRET-default"):
    """SECRET-docstring"""
    SECRET_local = "SECRET-constant" + argument
    while time.process_time() < 0.2:
        SECRET_local.upper().encode()
visible()
'''


def test_no_string_but_names_and_files_is_stored(way, tmp_path):
    (tmp_path / "keeper.py").write_text(SECRETS)
    session, _ = way.record(tmp_path, DEBIAN, tmp_path / "keeper.py")
    stored = everything_stored(session)
    assert b"visible" in stored and b"keeper.py" in stored and b"SECRET" not in stored
