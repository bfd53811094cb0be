"""The daemon on this machine, watching a cgroup of the test's own."""

import contextlib
import ctypes
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections import Counter

import pytest
from bench.bench_daemon import bpf_seconds
from bench.bench_unwind import timing_of_bpf_programs
from bench.cost import bytes_in
from harness import BUILD, folded_stacks, report_rows, run, tally
from own_cgroup import OwnCgroup
from own_daemon import wait_for


def work(daemon, *command):
    run(*daemon.cgroup.command(*command))


def samples_by(daemon, key, *options):
    rows = report_rows(daemon.directory, "--by", key, *options)
    return Counter({row[key]: row["samples"] for row in rows})


def connect(daemon):
    client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    client.settimeout(60)
    directory = os.open(daemon.directory, os.O_PATH)
    client.connect(f"/proc/self/fd/{directory}/control")
    os.close(directory)
    return client


def test_reader_sees_just_now_and_status_agrees(daemon, workload):
    advice = daemon.start("-F", 499).stderr
    assert "without sudo" in advice and "systemctl enable" in advice
    assert os.getsid(daemon.pid) == daemon.pid
    work(daemon, workload("split.c"), 0.5)
    assert samples_by(daemon, "symbol", "--since", "1m ago").most_common(1)[0][0] == "sixty"

    assert daemon.agreed_samples() == pytest.approx(250, rel=0.25)
    status = daemon.status()
    assert (status["running"], status["events"], status["lost"]) == (True, ["cpu-clock"], 0)
    assert 0 < status["disk_used"] <= bytes_in(daemon.directory)
    assert "running for" in tally("status", "-d", daemon.directory).stdout

    daemon.stop()
    stopped = daemon.status(status=1)
    assert not stopped["running"] and stopped["start"] == status["start"]
    assert (daemon.info()["samples"], daemon.info()["damage"]) == (status["samples"], [])
    for command in "stop", "flush":
        assert "no daemon is running" in tally(command, "-d", daemon.directory, status=1).stderr


def test_time_in_bpf_is_what_the_kernel_measures(daemon, workload):
    daemon.start("-F", 4999, "--no-waits")
    if daemon.status()["unwinder"] != "bpf":
        pytest.skip("needs a kernel and a build that the in-kernel unwinder runs on")
    with timing_of_bpf_programs():
        told, measured = daemon.status()["bpf_time"], bpf_seconds(daemon)
        work(daemon, workload("chain.c"), 0.5, 400)
        told, measured = daemon.status()["bpf_time"] - told, bpf_seconds(daemon) - measured
    # The kernel's figure also has the ticks that are dropped, and the hook on idling.
    assert 0.5 * measured < told / 1e9 < 1.05 * measured
    assert " in BPF (" in tally("status", "-d", daemon.directory).stdout


def test_start_prints_the_real_error(cgroup, tmp_path):
    start = ["start", "-d", tmp_path / "store", "--config", "/dev/null", "--cgroup"]
    assert "no cgroup" in tally(*start, f"{cgroup.name}/none", status=1).stderr
    assert "cyclez" in tally(*start, cgroup.name, "-e", "cyclez", status=1).stderr
    assert "not a size" in tally(*start, cgroup.name, "--max-size", "lots", status=2).stderr
    assert not (tmp_path / "store").exists()


def test_one_daemon_a_directory_and_a_stale_lock_blocks_none(daemon, workload):
    daemon.start("-F", 499)
    again = ["start", "-d", daemon.directory, "--cgroup", daemon.cgroup.name]
    assert "already running" in tally(*again, status=1).stderr
    work(daemon, workload("split.c"), 0.2)
    daemon.flush()
    confirmed = daemon.status()["samples"]
    daemon.kill()
    assert not daemon.status(status=1)["running"]

    daemon.start()
    info = daemon.info()
    assert info["samples"] == confirmed > 0
    assert "000001-000001.tally ends early" in str(info["damage"])


def test_time_ranges_separate_what_ran_and_downtime_is_a_gap(daemon, workload):
    daemon.start("-F", 499)
    work(daemon, workload("split.c"), 0.1)
    daemon.stop()
    between = int(time.time()) + 2
    time.sleep(between + 0.5 - time.time())
    daemon.start("-F", 499)
    work(daemon, workload("churn.c"), 0, 100000)
    assert samples_by(daemon, "comm", "--until", f"@{between}").keys() - {"sh"} == {"split"}
    assert samples_by(daemon, "comm", "--since", f"@{between}").keys() - {"sh"} == {"churn"}
    assert len(daemon.info()["gaps"]) == 1


def test_reload_takes_a_good_file_and_survives_a_bad_one(daemon, workload, tmp_path):
    config = tmp_path / "tallyd.conf"
    config.write_text("frequency = 99\nmax-age = 1d\n")
    daemon.start("--max-age", "2d", config=config)

    config.write_text("# faster\nfrequency = 499\nmax-size = lots\n")
    os.kill(daemon.pid, signal.SIGHUP)
    assert f"{config}:3: max-size" in wait_for(lambda: daemon.status()["reload_error"])
    assert daemon.status()["frequency"] == 99

    config.write_text("frequency = 499\nmax-size = 5M\n")
    os.kill(daemon.pid, signal.SIGHUP)
    wait_for(lambda: daemon.status()["frequency"] == 499)
    work(daemon, workload("split.c"), 0.2)
    status = daemon.status()
    assert (status["max_size"], status["max_age"]) == (5 << 20, 2 * 86400 * 10**9)
    assert status["reload_error"] is None and status["samples"] > 50
    assert daemon.info()["truncated"] <= status["samples"] // 10


def test_systemd_hears_that_it_is_ready_alive_and_stopping(cgroup, public_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(public_path / "notify"))
        manager.settimeout(60)
        environment = {"NOTIFY_SOCKET": str(public_path / "notify"), "WATCHDOG_USEC": "90000"}
        command = [BUILD / "tallyd", "-d", public_path / "store", "--cgroup", cgroup.name]
        process = subprocess.Popen(command, env={**os.environ, **environment})
        try:
            assert [manager.recv(99) for _ in range(3)] == [b"READY=1"] + 2 * [b"WATCHDOG=1"]
            process.terminate()
            wait_for(lambda: manager.recv(99) == b"STOPPING=1")
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.heavy
def test_unit_is_clean(tmp_path):
    lines = (BUILD / "tallyd.service").read_text().splitlines()
    built = f"ExecStart={BUILD / 'tallyd'}"
    unit = tmp_path / "tallyd.service"
    unit.write_text("\n".join(built if line.startswith("ExecStart=") else line for line in lines))
    result = run("systemd-analyze", "verify", "--man=no", unit)
    assert result.stdout + result.stderr == ""


def test_silent_and_confused_clients_hold_nobody_up(daemon):
    daemon.start()
    descriptors = daemon.descriptors()
    silent = [connect(daemon) for _ in range(200)]
    for packet in b"reboot", b"\xff" * 5000:
        with connect(daemon) as client:
            client.send(packet)
            assert client.recv(999).startswith(b"error\n")
    for _ in range(100):
        with connect(daemon) as client:
            client.send(b"flush")
    daemon.flush()
    assert daemon.descriptors() < descriptors + 100
    for client in silent:
        client.close()
    wait_for(lambda: daemon.descriptors() <= descriptors + 1)


def test_reader_goes_on_when_the_daemon_does_not_answer(daemon, workload):
    daemon.start("-F", 499)
    work(daemon, workload("split.c"), 0.1)
    daemon.flush()
    os.kill(daemon.pid, signal.SIGSTOP)
    result = tally("report", "-d", daemon.directory)
    assert "sixty" in result.stdout and "did not answer" in result.stderr


@pytest.mark.parametrize("count, microseconds", [(200, 5000), (2000, 500)])
def test_short_processes_add_up_to_their_cpu_time(daemon, workload, count, microseconds):
    daemon.start("-F", 499)
    work(daemon, workload("churn.c"), count, microseconds)
    total = sum(row["value"] for row in report_rows(daemon.directory, "--by", "comm")) / 1e9
    assert total == pytest.approx(daemon.cgroup.cpu_seconds(), rel=0.25)
    stacks = folded_stacks(daemon.directory)
    in_work = [(stack, n) for stack, n in stacks.items() if "brief_work" in stack]
    whole = sum(n for stack, n in in_work if stack[:2] == ("churn", "_start"))
    assert whole >= 0.6 * 499 * count * microseconds / 1e6


def test_names_outlive_an_upgrade_and_a_container(daemon, workload, tmp_path):
    builds = [workload("churn.c", f"-Dbrief_work={name}") for name in ("old", "new", "boxed")]
    program, box = tmp_path / "program", tmp_path / "box"
    box.mkdir()
    daemon.start("-F", 499)
    for build in builds[:2]:
        os.replace(shutil.copy(build, tmp_path / "next"), program)
        work(daemon, program, 0, 150000)
    program.unlink()
    script = f"mount -t tmpfs none {box}; cp {builds[2]} {box}; {box}/churn 0 150000; true"
    work(daemon, "unshare", "--mount", "--pid", "--fork", "sh", "-ec", script)
    daemon.stop()
    symbols = samples_by(daemon, "symbol")
    assert min(symbols["old"], symbols["new"], symbols["boxed"]) > 35


def test_store_stays_within_its_size_and_age(daemon, workload):
    daemon.start("-F", 2000, "--max-size", "24K", "--flush-interval", "20ms")
    churn = daemon.cgroup.start(workload("churn.c"), 10**6, 100)
    wait_for(lambda: daemon.status()["samples"] and not list(daemon.directory.glob("*-000001.*")))
    churn.kill()
    daemon.stop()
    assert 8 << 10 < bytes_in(daemon.directory) <= 24 << 10

    daemon.start("--max-age", "0.5s", "--flush-interval", "50ms")
    wait_for(lambda: not list(daemon.directory.glob("000001-*")))


@pytest.fixture
def small_disk(daemon, tmp_path):
    """Puts the daemon's directory on a disk of 256 KiB, and gives a way to fill that."""
    disk = tmp_path / "disk"
    disk.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=256k", "none", disk)
    daemon.directory = disk / "store"

    def fill(leaving=0):
        (disk / "filler").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - leaving)))
        return disk / "filler"

    yield fill
    run("umount", "--lazy", disk)


def test_full_disk_is_told_counted_and_recovered_from(daemon, small_disk, workload):
    filler = small_disk()
    daemon.start("-F", 499)
    work(daemon, workload("split.c"), 0.2)
    assert "No space left" in daemon.flush(status=1).stderr
    status = daemon.status()
    assert status["losses"]["disk"] > 50 and "No space left" in status["write_error"]

    filler.unlink()
    work(daemon, workload("split.c"), 0.2)
    info = daemon.info()
    assert info["lost"] == status["lost"] and info["samples"] > 50
    assert daemon.status()["write_error"] is None


def test_killed_again_and_again_on_a_nearly_full_disk(daemon, small_disk, workload):
    small_disk(leaving=32 << 10)
    daemon.cgroup.start(workload("churn.c"), 10**6, 1000)
    moments = random.Random(1)
    for _ in range(12):
        daemon.start("-F", 999, "--max-size", "40K", "--flush-interval", "10ms")
        time.sleep(moments.uniform(0, 0.1))
        daemon.kill()
        assert bytes_in(daemon.directory) <= 40 << 10
    assert not list(daemon.directory.glob("000001-*"))
    daemon.start("-F", 999, "--max-size", "40K")
    wait_for(lambda: daemon.status()["samples"] > 20)
    daemon.flush()
    assert daemon.status()["losses"]["disk"] == 0


def test_blocked_time_adds_up_and_ends_when_a_thread_leaves_the_cgroup(daemon):
    def blocked():
        rows = report_rows(daemon.directory, "--event", "off-cpu", "--by", "comm")
        return sum(row["value"] for row in rows if row["comm"] == "sleep") / 1e9

    daemon.start("--off-cpu")
    start = time.monotonic()
    sleeper = daemon.cgroup.start("sleep", 600)
    time.sleep(1)
    inside = blocked()
    assert 0.8 < inside < time.monotonic() - start
    with OwnCgroup() as elsewhere:
        (elsewhere.path / "cgroup.procs").write_text(str(sleeper.pid))
        time.sleep(0.3)
        assert blocked() == inside


@contextlib.contextmanager
def stalled_writer(daemon):
    """Stops that one thread, as a disk that hangs would."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    threads = daemon.proc("task").iterdir()
    [tid] = [int(t.name) for t in threads if (t / "comm").read_text() == "tally-writer\n"]
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, tid, 0, 0) == 0 and ptrace(interrupt, tid, 0, 0) == 0
    os.waitpid(tid, 0x40000000)  # __WALL
    try:
        yield
    finally:
        ptrace(detach, tid, 0, 0)


def test_stored_plus_lost_is_every_event_under_overload_and_a_stalled_disk(daemon, workload):
    calls = 2_500_000  # Enough to fill the queue even when a slow build loses most in the rings.
    daemon.start("-e", "syscalls:sys_enter_getppid", "-c", 1, "--call-graph=fp")
    with stalled_writer(daemon):
        work(daemon, workload("known.c"), "getppid", calls)
    daemon.stop()
    info = daemon.info()
    assert info["losses"]["queue"] > 0
    assert info["samples"] + info["lost"] == calls
