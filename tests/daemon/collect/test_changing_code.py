"""Code that is moved, inherited or replaced unseen gets its own name or none."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from daemon.collect.samples_in import samples_in
from harness import folded_stacks, record
from own_daemon import wait_for

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def test_library_swapped_while_records_were_lost_gets_no_old_name(daemon, obeying, library):
    daemon.start("-F", 999)
    program = obeying()
    os.sched_setaffinity(program.process.pid, [min(os.sched_getaffinity(0))])
    program.do(f"open {library('old_work')}", "spin")
    daemon.flush()
    os.kill(daemon.pid, signal.SIGSTOP)
    program.do("remap 20000", "close", f"open {library('new_work')}", "call new_work")
    os.kill(daemon.pid, signal.SIGCONT)
    daemon.flush()
    program.do("call new_work")
    assert not any("old_work" in stack for stack in folded_stacks(daemon.directory))
    assert samples_in(daemon.directory, "new_work") > 50


@pytest.fixture(params=["bfd", "lld"])
def moving(request, workload):
    return workload("files/moves_code.c", "-fno-toplevel-reorder", f"-fuse-ld={request.param}")


@pytest.mark.parametrize("unwinder", ["best", "copy"])
def test_code_moved_to_anonymous_pages_keeps_names_and_stacks(moving, tmp_path, unwinder):
    session = record(tmp_path / "session", moving, 300, options=["--unwinder", unwinder])
    assert samples_in(session, "moved_work") > 250


def test_code_that_was_moved_before_the_daemon_started_does_too(moving, daemon, cgroup):
    assert cgroup.start(moving, 60000, **PIPES).stdout.readline() == "moved\n"
    daemon.start("-F", 999)
    wait_for(lambda: samples_in(daemon.directory, "moved_work") > 20, 30)


def test_generated_code_where_a_library_was_gets_none_of_its_names(daemon, obeying, library):
    daemon.start("-F", 999)
    obeying().do(f"open {library('closed_work')}", "call closed_work", "close", "generate")
    leaves = folded_stacks(daemon.directory, "--image", "*jit]")
    assert sum(leaves.values()) > 50
    assert not any("closed_work" in stack for stack in leaves)


def start_prefork(cgroup, workload, *arguments):
    process = cgroup.start(workload("files/prefork.c"), *arguments, **PIPES)
    return process, Path(process.stdout.readline().strip())


@pytest.mark.parametrize("is_running", [False, True])
def test_forked_worker_is_named_by_its_parents_map(daemon, cgroup, workload, is_running):
    if not is_running:
        daemon.start("-F", 999)
    process, perf_map = start_prefork(cgroup, workload, 3, 1, 60000)
    if is_running:
        daemon.start("-F", 999)
    wait_for(lambda: samples_in(daemon.directory, "piece_3") > 20)
    perf_map.unlink()


def test_code_that_a_worker_wrote_itself_is_not_named_by_its_parents_map(daemon, cgroup, workload):
    daemon.start("-F", 999)
    process, perf_map = start_prefork(cgroup, workload, 3, 1, 100, "own")
    assert process.stdout.readline() == "worked\n"
    stacks = folded_stacks(daemon.directory, "--image", "*jit]")
    perf_map.unlink()
    assert sum(stacks.values()) > 50
    assert not any("piece_3" in stack for stack in stacks)


def test_address_that_a_map_lists_anew_gets_its_new_name(daemon, cgroup, workload):
    daemon.start("-F", 999)
    _, perf_map = start_prefork(cgroup, workload, 1, 0, 60000)
    wait_for(lambda: samples_in(daemon.directory, "piece_1"))
    with perf_map.open("a") as lines:
        lines.write(perf_map.read_text().replace("piece_1", "successor"))
    wait_for(lambda: samples_in(daemon.directory, "successor"), 30)
    perf_map.unlink()


@pytest.mark.parametrize("way", ["vfork", "thread"])
def test_samples_split_at_an_exec_after_vfork_or_from_a_second_thread(workload, tmp_path, way):
    first = workload("files/other_execs.c")
    second = shutil.copy(first, tmp_path / "second")
    session = record(tmp_path / "session", first, way, second)
    for comm, own, other in [
        (first.name, "before_exec", "after_exec"),
        ("second", "after_exec", "before_exec"),
    ]:
        assert samples_in(session, own, "--comm", comm) > 50
        assert samples_in(session, other, "--comm", comm) == 0
