"""The daemon repairs what is taken away from it, or ends with the reason, and never hangs."""

import contextlib
import ctypes
import fcntl
import os
import shutil
import signal
import subprocess

import pytest
from harness import BUILD, folded_stacks, tally
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon, wait_for

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_ALL = 17, 0x4206, 0x4207, 0x40000000


def spin_and_count(daemon, cgroup, workload):
    """How many samples the session gains from some work in the cgroup."""

    def count():
        daemon.flush()
        return daemon.info()["samples"]

    before = count()
    cgroup.start(workload("lives.c"), "spin", 100).wait()
    return count() - before


def await_repair(daemon):
    wait_for(lambda: "Repaired" in tally("status", "-d", daemon.directory, status=None).stdout)
    return daemon.status()


def empty(directory):
    for path in directory.iterdir():
        path.unlink()


def replace(directory):
    directory.rename(directory.with_name("moved"))
    directory.mkdir()


@contextlib.contextmanager
def paused(pid):
    """So that it cannot look while a change is half made."""
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("take_away", [shutil.rmtree, empty, replace])
def test_session_is_made_again_and_the_gap_is_shown(daemon, cgroup, workload, take_away):
    daemon.start("-F", 499)
    assert spin_and_count(daemon, cgroup, workload) > 25
    with paused(daemon.pid):
        take_away(daemon.directory)
    status = await_repair(daemon)
    assert status["pid"] == daemon.pid
    assert [gap["reason"] for gap in status["gaps"]] == ["directory-gone"]
    assert spin_and_count(daemon, cgroup, workload) > 25
    second = ["start", "-d", daemon.directory, "--cgroup", cgroup.name, "--config", "/dev/null"]
    assert "another tally is writing" in tally(*second, status=1).stderr
    daemon.stop()


@pytest.mark.parametrize("name", ["control", "lock"])
def test_socket_and_lock_are_made_again_and_no_sample_is_lost(daemon, cgroup, workload, name):
    daemon.start("-F", 499)
    cgroup.start(workload("lives.c"), "spin", 100).wait()
    (daemon.directory / name).unlink()
    status = await_repair(daemon)
    assert status["lost"] == 0
    assert daemon.agreed_samples() > 25
    with open(daemon.directory / "lock") as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    daemon.stop()


def test_relative_directory_is_made_again_where_it_was(daemon, cgroup):
    words = ["start", "-d", daemon.directory.name, "--cgroup", cgroup.name, "--config", "/dev/null"]
    tally(*words, cwd=daemon.directory.parent)
    daemon.pid = daemon.status()["pid"]
    with paused(daemon.pid):
        shutil.rmtree(daemon.directory)
    assert await_repair(daemon)["pid"] == daemon.pid


@contextlib.contextmanager
def in_foreground(daemon):
    scope = ["-d", daemon.directory, "--cgroup", daemon.cgroup.name, "--config", "/dev/null"]
    with subprocess.Popen([BUILD / "tallyd", *scope], stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: tally("status", "-d", daemon.directory, status=None).returncode == 0)
            yield process
        finally:
            process.kill()


def test_daemon_whose_place_was_taken_ends_and_leaves_the_other_alone(daemon):
    with in_foreground(daemon) as first:
        with paused(first.pid):
            empty(daemon.directory)
            daemon.start()
        assert first.wait() == 1
        assert "cannot be made again: another tally is writing" in first.stderr.read()
    assert daemon.status()["repairs"] == []
    daemon.stop()


def test_cgroup_is_followed_when_it_and_its_parent_are_made_again(cgroup, workload, tmp_path):
    with OwnCgroup(cgroup.path) as parent, OwnCgroup(parent.path) as service:
        with OwnDaemon(tmp_path / "store", service) as daemon:
            daemon.start("-F", 499)
            for _ in range(2):
                assert spin_and_count(daemon, service, workload) > 25
                service.path.rmdir()
                parent.path.rmdir()
                problems = wait_for(lambda: daemon.status()["problems"])
                assert f"the cgroup {service.name} is gone" in problems[0]
                service.path.mkdir(parents=True)
                wait_for(lambda: not daemon.status()["problems"])
            assert spin_and_count(daemon, service, workload) > 25
            gaps = [(gap["reason"], gap["subject"]) for gap in daemon.status()["gaps"]]
            assert gaps == [("cgroup-gone", service.name)] * 2
            told = " ".join(tally("info", "-d", daemon.directory).stdout.split())
            assert f"the cgroup {service.name}" in told
            stacks = folded_stacks(daemon.directory, "--cgroup", service.name)
            assert sum(n for stack, n in stacks.items() if "spin" in stack) > 75


def test_other_cgroups_are_sampled_while_one_is_gone(cgroup, workload, tmp_path):
    with OwnCgroup(cgroup.path) as first, OwnCgroup(cgroup.path) as second:
        with OwnDaemon(tmp_path / "store", first) as daemon:
            daemon.start("-F", 499, "--cgroup", second.name)
            first.path.rmdir()
            wait_for(lambda: daemon.status()["problems"])
            assert spin_and_count(daemon, second, workload) > 25
            first.path.mkdir()
            wait_for(lambda: not daemon.status()["problems"])
            assert spin_and_count(daemon, first, workload) > 25


def hold_writer(pid):
    """Stops that one thread, as a disk that hangs would, and gives its id."""
    tasks = f"/proc/{pid}/task"
    names = {open(f"{tasks}/{tid}/comm").read(): int(tid) for tid in os.listdir(tasks)}
    writer = names["tally-writer\n"]
    for request in PTRACE_SEIZE, PTRACE_INTERRUPT:
        assert ctypes.CDLL(None).ptrace(request, writer, None, None) == 0
    os.waitpid(writer, WAIT_ALL)
    return writer


def test_stuck_writer_is_told_and_holds_up_neither_status_nor_stop(daemon):
    with in_foreground(daemon) as process:
        writer = hold_writer(process.pid)
        wait_for(lambda: daemon.status()["stuck_for"] > 2e9)
        report = tally("report", "-d", daemon.directory, status=None)
        assert "has been stuck for" in " ".join(report.stderr.split())
        ctypes.CDLL(None).ptrace(PTRACE_DETACH, writer, None, None)
        wait_for(lambda: daemon.status()["stuck_for"] == 0)

        hold_writer(process.pid)
        stop = tally("stop", "-d", daemon.directory, status=1)
        os.waitpid(writer, WAIT_ALL)
        assert "ended without its latest samples" in " ".join(stop.stderr.split())
        assert process.wait() == 1
    daemon.start()
