"""What the daemon logs of real processes. Each test has a service of its own, under one daemon."""

import os
import signal
import subprocess
import sys

import pytest
from harness import WORKLOADS, tally, tally_json
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon, wait_for


@pytest.fixture(scope="module")
def watcher(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    with OwnCgroup() as group, OwnDaemon(tmp_path_factory.mktemp("log") / "store", group) as own:
        own.start("--no-waits")
        yield own


@pytest.fixture
def service(watcher):
    with OwnCgroup(watcher.cgroup.path) as group:
        group.log = lambda: log_of(watcher, "--cgroup", group.name)
        yield group


@pytest.fixture
def dies(watcher, workload):
    if not watcher.status()["crashes"]:
        pytest.skip("needs the in-kernel unwinder")
    return workload("dies.c")


def log_of(daemon, *options):
    return tally_json("log", "-d", daemon.directory, *options)["rows"]


def started(service, *command):
    process = service.start(*command, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def whole_stack(service, *command):
    """The one line of a crash, once its functions have been named."""
    process = service.start(*command)
    number = -process.wait()
    (row,) = wait_for(lambda: [row for row in service.log() if "+0x" not in row["stack"][0]])
    assert (row["kind"], row["pid"], row["signal"]) == ("crash", process.pid, number)
    assert row["service"] == service.path.name
    return row


@pytest.mark.parametrize(
    "how, cause",
    [
        ("store", "SIGSEGV at address 0x8 in die"),
        ("call", "SIGSEGV at address 0x0 in die"),
        ("handler", "SIGSEGV at address 0x8 in die"),
        ("abort", "SIGABRT in die"),
    ],
)
def test_a_crash_has_its_signal_and_whole_stack(service, dies, how, cause):
    row = whole_stack(service, dies, how)
    assert row["text"].endswith(f"crashed with {cause}")
    assert row["stack"][0] == "_start" and "main;serve;die" in ";".join(row["stack"])


def test_an_archive_of_a_selection_keeps_the_stack(watcher, service, dies, tmp_path):
    stack = whole_stack(service, dies, "store")["stack"]
    tally("archive", "-d", watcher.directory, "--cgroup", service.name, "-o", tmp_path / "part")
    assert [row["stack"] for row in tally_json("log", "-d", tmp_path / "part")["rows"]] == [stack]


def test_it_is_the_stack_of_the_thread_that_crashed(service, dies):
    process = service.start(dies, "thread")
    process.wait()
    wait_for(lambda: [row["stack"][-2:] for row in service.log()] == [["serve", "die"]])
    assert "main" not in service.log()[0]["stack"]


def test_a_crash_under_python_has_its_frames(service, dies):
    row = whole_stack(service, sys.executable, WORKLOADS / "shop_host" / "jobs.py", "read_exif")
    assert "<module>;read_exif;string_at" in ";".join(row["stack"])
    assert row["symbol"] == "read_exif"


def test_a_crash_loop_is_one_line_and_a_report_has_every_stack(watcher, service, dies):
    loop = f"for i in $(seq 20); do {dies} store; done; {dies} call"
    service.start("sh", "-c", loop, stderr=subprocess.DEVNULL).wait()
    wait_for(lambda: [row["count"] for row in service.log()] == [20, 1])
    words = ["-d", watcher.directory, "--cgroup", service.name, "-e", "crashes"]
    assert [(r["symbol"], r["samples"]) for r in tally_json("report", *words)["rows"]] == [
        ("die", 21)
    ]


@pytest.mark.parametrize(
    "how, number",
    [
        ("wait", signal.SIGKILL),
        ("wait", signal.SIGTERM),
        ("wait-and-pass-on", signal.SIGTERM),
        ("wait-and-exit-143", signal.SIGTERM),
    ],
)
def test_a_kill_names_who_sent_it(service, dies, how, number):
    process = started(service, dies, how)
    process.send_signal(number)
    process.wait()
    (row,) = service.log()
    assert (row["kind"], row["comm"], row["pid"]) == ("killed", "dies", process.pid)
    assert (row["signal"], row["sender_pid"], row["stack"]) == (number, os.getpid(), None)


def test_what_is_no_death_or_is_out_of_scope_is_not_logged(watcher, service, dies):
    graceful = started(service, dies, "wait-and-exit-0")
    graceful.terminate()
    graceful.wait()
    service.start("sh", "-c", "yes | head -1; exit 139", stdout=subprocess.DEVNULL).wait()
    outsider = subprocess.Popen([dies, "store"])
    outsider.wait()
    assert service.log() == [] and log_of(watcher, "--pid", outsider.pid) == []


def test_a_storm_of_forks_is_one_line(service):
    shell = service.start("sh", "-c", "while :; do /bin/true & /bin/true & /bin/true; done")
    (row,) = wait_for(lambda: [row for row in service.log() if row["count"] > 400])
    assert (row["kind"], row["comm"], row["pid"]) == ("forks", "sh", shell.pid)
    assert "such as true" in row["text"]


def test_a_new_build_is_a_deploy(watcher, service, workload):
    def is_well_known(process):
        """A deploy is told by the second, from samples in the program's own code."""
        words = ["-d", watcher.directory, "--pid", process.pid, "--image", "split"]
        rows = tally_json("timeline", *words, "--interval", "1s")["rows"]
        return sum((row["samples"] or 0) >= 5 for row in rows) >= 2

    for build in workload("split.c"), workload("split.c", "-O1"):
        process = service.start(build, 600, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_well_known(process))
        process.kill()
        process.wait()
    assert [row["comm"] for row in service.log() if row["kind"] == "deploy"] == ["split"]


def test_without_bpf_it_says_what_it_lacks(daemon):
    daemon.start("--unwinder=copy")
    for command in "status", "log":
        text = tally(command, "-d", daemon.directory).stdout
        assert "rashes and kills" in text and "--unwinder=copy was given" in text
