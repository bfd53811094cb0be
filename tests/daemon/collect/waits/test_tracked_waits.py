"""Waits as the hooks time them, against the workload's clocks and the kernel's own sums."""

import math
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from attaching import ready_process, wait_until
from daemon.collect.waits.staging import printed, record_staged, waited_in, waits_by
from harness import TALLY, folded_stacks, report_rows, run, tally
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon, wait_for

# The daemon keeps three digits of each second's part of a wait, and a short one may touch two.
ROUNDING = 0.001


@pytest.fixture(params=["record", "daemon"])
def observe(request, staged, daemon, tmp_path):
    """observe(MODE, AMOUNT) gives a session with that workload's waits, and what it printed."""

    def by_record(*words):
        return tmp_path / "s", record_staged(tmp_path / "s", staged, *words, cwd=tmp_path)

    def by_daemon(*words):
        daemon.start()
        output = run(*daemon.cgroup.command(staged, *words), cwd=tmp_path).stdout
        daemon.stop()
        return daemon.directory, printed(output)

    return by_record if request.param == "record" else by_daemon


def test_lock_waits_name_the_thread_and_function_that_released_them(observe):
    session, readers = observe("lock", 400)
    by_waker = waits_by(session, "comm,waker,waker_symbol", "--wait", "futex")
    by_reader = waits_by(session, "comm,wait")
    for name, (began, ended) in readers.items():
        blocked, queued = by_waker[name, "janitor", "compact_cache"], by_reader[name, "run queue"]
        assert 0.98 * (ended - began) - queued <= blocked <= ended - began + ROUNDING
    assert len(readers) == 3


def test_range_in_the_middle_of_a_wait_has_its_part(staged, tmp_path):
    began, _ = record_staged(tmp_path, staged, "lock", 900)["reader0"]
    since = math.ceil(began * 10) / 10 + 0.3
    middle = ["--comm", "reader0", "--since", f"@{since:.1f}", "--until", f"@{since + 0.2:.1f}"]
    assert waited_in(tmp_path, "lookup", *middle) == pytest.approx(0.2, abs=1e-5)


def seconds_stolen():
    """By a hypervisor. The kernel leaves them out of the running thread's CPU time."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def test_run_queue_agrees_with_schedstat_and_all_adds_up_to_the_lifetime(observe):
    before = seconds_stolen()
    session, threads = observe("starve", 1000)
    stolen = seconds_stolen() - before
    waits = waits_by(session, "tid,wait")
    for ran, delayed, lifetime, tid in threads.values():
        assert waits[tid, "run queue"] == pytest.approx(delayed, rel=0.05)
        off_cpu = sum(seconds for (each, _), seconds in waits.items() if each == tid)
        assert 0.98 * lifetime - stolen <= ran + off_cpu <= 1.02 * lifetime
    assert threads["napper"][1] > 0.1


def test_run_queue_names_what_ran_instead(staged, tmp_path):
    record_staged(tmp_path, staged, "starve", 1000)
    instead = waits_by(tmp_path, "waker", "--comm", "napper", "--wait", "run-queue")
    assert instead["hog0"] + instead["hog1"] > sum(instead.values()) / 2


def test_timer_is_not_blamed_on_the_thread_that_it_interrupted(staged, tmp_path):
    busy = "dd if=/dev/zero of=/dev/null bs=1M"
    script = f"{busy} & {staged} naps 200; kill $!"
    record_staged(tmp_path, "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script)
    assert list(waits_by(tmp_path, "waker", "--wait", "sleep")) == [None]


def test_samples_of_short_waits_go_by_their_time(staged, tmp_path):
    """Chosen by their number, or charged to the last stack taken, the two would come out equal."""
    naps = record_staged(tmp_path, "chrt", "-f", 1, staged, "naps", 2000)
    brief, longer = (waited_in(tmp_path, name) for name in ("brief_nap", "longer_nap"))
    true_share = naps["brief_nap"][0] / (naps["brief_nap"][0] + naps["longer_nap"][0])
    assert true_share < 0.35
    assert brief / (brief + longer) == pytest.approx(true_share, abs=0.07)


def test_one_long_wait_among_very_many_has_its_own_stack(observe):
    session, times = observe("pipe", 20000)
    slept = waited_in(session, "lone_nap", "--wait", "sleep")
    assert 0.15 - ROUNDING <= slept <= times["lone_nap"][0] + ROUNDING
    rows = report_rows(session, "-e", "off-cpu", "--idle", "--by", "comm")
    assert sum(row["samples"] for row in rows) >= 40000


def test_fsync_waits_for_the_disk(observe, tmp_path):
    if run("stat", "-fc%T", tmp_path).stdout.strip() == "tmpfs":
        pytest.skip("needs a temporary directory on a disk")
    session, _ = observe("fsync", 300)
    blocked = waits_by(session, "wait")
    del blocked["run queue"]
    assert blocked.most_common(1)[0][0] == "disk"
    assert waited_in(session, "write_journal", "--wait", "disk") == pytest.approx(
        blocked["disk"], rel=0.05
    )


def test_daemon_shows_waits_that_go_on_and_counts_none_twice(staged, daemon):
    with ready_process(*daemon.cgroup.command(staged, "parked", 20)) as process:
        before = time.monotonic()
        daemon.start()
        started = time.monotonic()
        for _ in range(3):
            time.sleep(0.2)
            least = time.monotonic() - started
            wait_for(lambda: waited_in(daemon.directory, "stay_parked") >= 20 * least, timeout=5)
            assert waited_in(daemon.directory, "stay_parked") <= 20 * (time.monotonic() - before)
        stacks = folded_stacks(daemon.directory, "-e", "off-cpu", "--idle")
        assert not any("[truncated]" in stack for stack in stacks)
        process.stdin.close()
        process.wait()
    assert waited_in(daemon.directory, "stay_parked") <= 20 * (time.monotonic() - before)


def test_many_idle_threads_do_not_hide_the_stalls_of_another(staged, daemon):
    daemon.start()
    stalls = printed(run(*daemon.cgroup.command(staged, "crowd", 50 * os.cpu_count())).stdout)
    daemon.stop()
    stalled = sum(seconds for seconds, in stalls.values())
    unseen = waited_in(daemon.directory, "[truncated]", "--comm", "staged_waits")
    found = waited_in(daemon.directory, "stall", "--wait", "sleep")
    assert found <= stalled + 10 * ROUNDING and found + unseen >= 0.98


def test_many_idle_threads_do_not_blur_the_brief_waits_of_another(staged, daemon):
    daemon.start()
    said = printed(run(*daemon.cgroup.command(staged, "blips", 50 * os.cpu_count())).stdout)
    daemon.stop()
    unseen = waited_in(daemon.directory, "[truncated]", "--comm", "staged_waits")
    found = waited_in(daemon.directory, "blip", "--wait", "sleep")
    asked, before_first_stack = 400 * 0.0005, 0.01
    assert found <= said["blips"][0] + 10 * ROUNDING
    assert found + unseen >= asked - before_first_stack


def test_a_thread_s_first_waits_do_not_stand_for_all_its_later_ones(staged, daemon):
    daemon.start()
    run(*daemon.cgroup.command(staged, "young", 50 * os.cpu_count()))
    daemon.stop()
    set_up, work = (waited_in(daemon.directory, f, "--wait", "sleep") for f in ("set_up", "work"))
    assert set_up < work


def test_waits_are_kept_unless_turned_off_and_shown_only_on_request(staged, daemon):
    daemon.start()
    run(*daemon.cgroup.command(staged, "pipe", 5000))
    assert daemon.agreed_samples() < 1000
    assert daemon.status()["waits"] and daemon.status()["events"] == ["cpu-clock"]
    daemon.stop()
    daemon.start("--no-waits")
    assert not daemon.status()["waits"]
    assert "not kept: --no-waits" in tally("status", "-d", daemon.directory).stdout


def test_waker_outside_the_scope_is_named_but_its_stack_is_not_read(tracker, daemon):
    daemon.start()
    cat = daemon.cgroup.start("cat", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    wait_until(lambda: run("ps", "-o", "comm=,s=", "-p", cat.pid).stdout.split() == ["cat", "S"])
    time.sleep(0.1)
    subprocess.run(["/bin/echo"], stdout=cat.stdin)
    cat.communicate()
    daemon.stop()
    assert waits_by(daemon.directory, "comm,waker")["cat", "echo"] >= 0.1
    assert "echo" not in waits_by(daemon.directory, "comm")
    assert "/bin/echo" not in tally("info", "-d", daemon.directory, "--format", "json").stdout


def test_waits_are_followed_into_a_cgroup_that_is_made_again(staged, cgroup, tmp_path):
    with OwnCgroup(cgroup.path) as service, OwnDaemon(tmp_path / "store", service) as daemon:
        daemon.start()
        service.path.rmdir()
        wait_for(lambda: daemon.status()["problems"])
        service.path.mkdir()
        wait_for(lambda: not daemon.status()["problems"])
        run(*service.command(staged, "lock", 200))
        assert waited_in(daemon.directory, "lookup") > 0.3


def test_pid_namespace_has_its_own_ids(staged, tmp_path):
    inside = ["unshare", "-pf", "--mount-proc", TALLY, "record", "-d", tmp_path, "--off-cpu"]
    run(*inside, staged, "lock", 200)
    waits = waits_by(tmp_path, "pid,waker_symbol", "--comm", "reader0", "--wait", "futex")
    (pid, function), _ = waits.most_common(1)[0]
    assert pid < 20 and function == "compact_cache"


def test_lost_report_loses_no_time_and_gives_no_other_stack(staged, daemon):
    """The shell's long wait ends while the reports of many exits fill the ring."""
    daemon.start()
    script = f"sleep 0.1; echo ready; read _; {staged} parked 3000 </dev/null; sleep 0.5"
    shell = ["taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", f"{script}; echo; read _"]
    with ready_process(*daemon.cgroup.command(*shell)) as process:
        os.kill(daemon.pid, signal.SIGSTOP)
        os.write(process.stdin.fileno(), b"\n")
        assert [process.stdout.readline() for _ in range(2)] == [b"ready\n", b"\n"]
        os.kill(daemon.pid, signal.SIGCONT)
        time.sleep(0.1)
        daemon.stop()
    stacks = folded_stacks(daemon.directory, "-e", "off-cpu", "--idle", "--pid", process.pid)
    assert stacks["sh", "[truncated]", "[unknown]"] >= 0.5e6
