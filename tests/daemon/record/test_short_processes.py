"""With privilege, all of a command's CPU time is sampled, and nobody else's."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from harness import (
    AHEAD_IN_NEW_SESSION,
    TALLY,
    folded_stacks,
    record_ahead,
    report_rows,
    run,
    tally,
    tally_json,
)
from own_daemon import wait_for

LOOP = "i=0; while [ $i -lt {} ]; do /bin/true; i=$((i+1)); done"
# Whether a tick finds a short process on its CPU is chance, which a high rate makes small.
RATE = 4999


@pytest.fixture(params=["best", "copy", "no-bpf"])
def recorder(request, root, brief):
    """The words that start each way of recording."""
    if request.param == "no-bpf":
        return [brief, "no-bpf", TALLY, "record", "--stack-size", "8K"]
    return [TALLY, "record", "--unwinder", request.param, "--stack-size", "8K"]


@pytest.fixture
def stranger(tmp_path):
    """Short processes that the command did not start."""
    shell = shutil.copy("/bin/sh", tmp_path / "stranger")
    with subprocess.Popen([shell, "-c", f"while :; do {shell} -c :; done"]) as process:
        yield
        process.kill()


def covered(session):
    info = tally_json("info", "-d", session)
    sampled = sum(row["value"] for row in report_rows(session, "--by", "comm"))
    return (sampled + info["lost"] * 1e9 / RATE) / (info["user_time"] + info["system_time"])


def names(session):
    return {stack[0] for stack in folded_stacks(session)}


def test_short_processes_are_covered_and_strangers_are_not(recorder, stranger, tmp_path):
    session = tmp_path / "s"
    run(*AHEAD_IN_NEW_SESSION, *recorder, "-F", RATE, "-d", session, "sh", "-c", LOOP.format(1500))
    assert covered(session) > 0.9
    assert names(session) == {"sh", "true"}
    assert "stranger" not in tally("report", "-d", session, "--processes").stdout


@pytest.mark.alone
def test_short_threads_are_covered(root, brief, tmp_path):
    record_ahead(tmp_path, brief, "threads", 6000, options=["-F", RATE])
    assert covered(tmp_path) > 0.9


def test_children_of_a_running_process_are_covered_but_not_earlier_ones(recorder, tmp_path):
    session, earlier = tmp_path / "s", shutil.copy("/bin/sh", tmp_path / "earlier")
    script = f"{earlier} -c 'while :; do :; done' & echo; read _; {LOOP.format(300)}; kill $!"
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen(["sh", "-c", script], **pipes) as shell:
        shell.stdout.readline()
        words = [*recorder, "-d", session, "--flush-interval", "20ms", "-p", shell.pid]
        with subprocess.Popen(map(str, words)):
            wait_for(lambda: list(session.glob("*.tally")))
            shell.stdin.close()
    assert names(session) == {"sh", "true"}


def test_orphans_are_followed_and_the_cgroup_and_limits_stay(recorder, workload, tmp_path):
    show = "cat /proc/self/cgroup /proc/self/limits"
    script = f"{show}; ( (sleep 0.1; exec {workload('lives.c')} spin 50) & ) | cat"
    assert run(*recorder, "-d", tmp_path, "sh", "-c", script).stdout == run("sh", "-c", show).stdout
    assert "lives" in names(tmp_path)


def test_only_the_recorder_goes_ahead(root, tmp_path):
    script = "echo $(ps -o ni= -p $$) $(ps -o ni= -p $PPID)"
    result = tally("record", "-d", tmp_path, "--repeat", 2, "sh", "-c", script)
    own = os.nice(0)
    assert result.stdout.splitlines() == 2 * [f"{own} {max(own - 10, -20)}"]


def test_command_in_a_pid_namespace_of_its_own_is_followed(recorder, workload, tmp_path):
    spin = ["unshare", "-pf", workload("lives.c"), "spin", 50]
    run("unshare", "-pf", "--mount-proc", *recorder, "-d", tmp_path, *spin)
    assert "lives" in names(tmp_path)


def test_process_whose_fork_was_lost_is_sampled_or_said_to_be_missed(
    recorder, stranger, workload, tmp_path
):
    session, program = tmp_path / "s", workload("lives.c")
    late = f"(echo; read _; exec {program} spin 100); true"
    script = f"echo; read _; {LOOP.format(1200)}; {late}"
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    words = [*recorder, "-F", 99, "-d", session, *one_cpu, "sh", "-c", script]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with subprocess.Popen(map(str, words), text=True, bufsize=1, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        process.stdin.write("\n")
        process.stdout.readline()
        process.send_signal(signal.SIGCONT)
        time.sleep(0.5)  # for the full rings to drain
        said = " ".join(process.communicate("\n")[1].split())
    assert "stranger" not in names(session)
    if "Records of forks may have been lost" in said:
        assert tally_json("info", "-d", session)["unwinder"] != "bpf"
    else:
        by_pid = report_rows(session, "--by", "pid,comm")
        assert any(row["samples"] >= 4 and row["comm"] != "sh" for row in by_pid)


def test_short_bursts_on_an_idle_machine_are_sampled_and_not_throttled(
    recorder, workload, tmp_path
):
    script = f"for i in 1 2 3 4; do sleep 0.3; {workload('lives.c')} spin 3; done"
    run(*recorder, "-F", RATE, "-d", tmp_path, "sh", "-c", script)
    assert tally_json("info", "-d", tmp_path)["losses"]["throttle"] == 0
    spun = report_rows(tmp_path, "--focus", "spin", "--by", "comm")
    assert sum(row["value"] for row in spun) == pytest.approx(12e6, rel=0.3)


def test_timers_of_threads_miss_short_ones_and_say_so(tmp_path):
    words = ["record", "-d", tmp_path, "--per-thread", "-F", 99, "sh", "-c", LOOP.format(200)]
    for text in tally(*words).stderr, tally("report", "-d", tmp_path).stdout:
        assert "Many short threads and processes ran" in " ".join(text.split())


def test_one_long_process_is_not_called_short(workload, tmp_path):
    words = ["record", "-d", tmp_path, "--per-thread", "-F", 9, workload("lives.c"), "spin", 50]
    assert "short" not in tally(*words).stderr.replace(str(tmp_path), "")
