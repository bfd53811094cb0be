"""tally stat, on workloads whose counts are known."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import TALLY, run, tally

GETPPID = "syscalls:sys_enter_getppid"


@pytest.fixture(scope="module")
def known(workload):
    return workload("known.c", "-no-pie")


@pytest.fixture(scope="module")
def writes(known):
    address = re.search(r"(\w+) D watched", run("nm", known).stdout)[1]
    return f"mem:0x{int(address, 16):x}/8:w:u"


def stat(*arguments, **options):
    return json.loads(tally("stat", "--format", "json", *arguments, **options).stdout)


def values(*arguments, **options):
    return [row["value"] for row in stat(*arguments, **options)["rows"]]


def start_stat(*arguments):
    """Returns once it is counting: it then waits in ppoll."""
    command = [TALLY, "stat", "--format", "json", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
    ppoll = {"x86_64": "271", "aarch64": "73"}[os.uname().machine]
    while Path(f"/proc/{process.pid}/syscall").read_text().split()[0] != ppoll:
        assert process.poll() is None
        time.sleep(0.01)
    return process


def rows_of(process):
    return json.loads(process.communicate(timeout=120)[0])["rows"]


@pytest.fixture
def threads(known):
    """A process whose three threads will write 100, 200 and 300 times, and their ids."""
    command = [known, "writes", "100", "3"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process, [int(word) for word in process.stdout.readline().split()]


def test_touched_pages_are_faults(known):
    few, many = (values("-e", "page-faults:u", known, "pages", n)[0] for n in (0, 3000))
    assert many - few == pytest.approx(3000, abs=10)


def test_writes_are_breakpoint_hits_in_children_too(known, writes):
    script = f"{known} writes 1000; {known} writes 234"
    assert values("-e", f"{{{writes},{writes}}}", "sh", "-c", script) == [1234, 1234]


def test_system_calls_are_tracepoint_hits(root, known):
    assert values("-e", GETPPID, known, "getppid", 777) == [777]


def test_calls_are_uprobe_hits(root, known):
    events = f"uprobe:{known}:called,uprobe:{known}:called%return,uprobe:{known}:main"
    assert values("-e", events, known, "calls", 55) == [55, 55, 1]


def test_uprobe_finds_a_versioned_symbol_of_a_library(root, known):
    libc = re.search(r"=> (\S*libc\.so\S*)", run("ldd", known).stdout)[1]
    assert values("-e", f"uprobe:{libc}:getppid", known, "getppid", 9) == [9]


def test_uprobe_lets_the_command_fork(root, known):
    result = tally("stat", "-e", f"uprobe:{known}:main", "sh", "-c", "/bin/true; echo forked")
    assert result.stdout.startswith("forked")
    assert "do not follow new threads" in result.stderr


def test_process_is_counted_until_it_exits(threads, writes):
    process, ids = threads
    whole = start_stat("-e", writes, "-p", process.pid)
    split = start_stat("-e", writes, "-p", f"{process.pid},{process.pid}", "--per-thread")
    some = start_stat("-e", writes, "-t", ids[0], "-t", ids[2])
    process.stdin.close()
    assert [row["value"] for row in rows_of(whole) + rows_of(some)] == [600, 400]
    by_thread = {row["tid"]: (row["comm"], row["value"]) for row in rows_of(split)}
    expected = zip([process.pid, *ids], [0, 100, 200, 300])
    assert by_thread == {thread: ("known", count) for thread, count in expected}


def test_command_is_split_by_cpu(known, writes):
    cpu = max(os.sched_getaffinity(0))
    rows = stat("--per-cpu", "-e", writes, "taskset", "-c", cpu, known, "writes", 40)["rows"]
    assert {row["cpu"]: row["value"] for row in rows if row["value"] != 0} == {cpu: 40}


def test_cgroup_is_counted_without_its_neighbours(cgroup, known):
    inside = " ".join(f"'{word}'" for word in cgroup.command(known, "calls", 300))
    script = f"{known} calls 5; {inside}"
    event = f"uprobe:{known}:called"
    assert values("--cgroup", cgroup.name, "-e", event, "sh", "-c", script) == [300]


def test_intervals_add_up(known, writes):
    script = f"{known} writes 10; sleep 0.2; {known} writes 5"
    output = tally("stat", "-e", writes, "-I", "20ms", "--format", "csv", "sh", "-c", script).stdout
    rows = list(csv.DictReader(io.StringIO(output)))
    times = [float(row["time"]) for row in rows]
    assert len(rows) > 1 and times == sorted(times)
    assert sum(int(row["value"]) for row in rows) == 15


def test_repeat_gives_the_mean_and_the_spread(known, writes, tmp_path):
    script = f"echo 123456789 >> log; {known} writes $(wc -c < log)"
    result = stat("-r", 3, "-e", writes, "sh", "-c", script, cwd=tmp_path)
    (row,) = result["rows"]
    assert result["runs"] == 3
    assert [row[field] for field in ("value", "stddev", "min", "max")] == [20, 10, 10, 30]


def test_repeat_stops_at_a_failure():
    assert stat("-r", 5, "false", status=1)["runs"] == 1


def test_duration_ends_the_count(threads):
    assert stat("-p", threads[0].pid, "--duration", "50ms")["elapsed"] >= 50e6


def test_default_text_and_the_commands_own_streams(tmp_path):
    counts = tmp_path / "counts"
    counts.write_text("old\n" * 1000)
    assert tally("stat", "-o", counts, "cat", input="through").stdout == "through"
    pattern = (
        r" *count +event +ran\n.* task-clock +100% .* CPUs\n.*page-faults.* elapsed, .* system\n"
    )
    assert re.fullmatch(pattern, counts.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -TERM $$"], 143),
        (["/nonexistent"], 127),
        (["/etc/passwd"], 126),
    ],
)
def test_status_is_the_commands(command, status):
    tally("stat", "--", *command, status=status)


def test_command_gets_the_signals_and_limits_that_we_got():
    wrapper = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1", "prlimit", "-n200:"]
    probe = ["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"]
    expected = run(*wrapper, *probe).stdout
    assert run(*wrapper, TALLY, "stat", "-o", "/dev/null", *probe).stdout == expected


def test_termination_reaches_the_command_and_keeps_the_counts():
    process = start_stat("sleep", 600)
    process.send_signal(signal.SIGTERM)
    assert rows_of(process)[0]["value"] > 0
    assert process.returncode == 143


def test_failure_to_start_keeps_the_old_output(tmp_path):
    (tmp_path / "counts").write_text("old")
    tally("stat", "-o", tmp_path / "counts", "/nonexistent", status=127)
    assert (tmp_path / "counts").read_text() == "old"


def test_full_disk_is_a_failure():
    assert "No space left" in tally("stat", "-o", "/dev/full", "true", status=125).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        ("-e page-fautls", "Did you mean page-faults?"),
        ("-e mem:0x1001/8:w:u", "multiple of the length"),
        ("-e 1:999:u", "does not have that event"),
        ("-e uprobe:/bin/sh:no_such_function", "no function 'no_such_function'"),
        ("-p 2147483647", "there is no process"),
        ("-p x", "--pid"),
        ("--cgroup /no/such", "no cgroup"),
        ("-a -p 1", "choose one"),
        ("--per-thread", "needs -p or -t"),
        ("-r 0", "--repeat"),
        ("-I soon", "--interval"),
        ("-o /no/such/file", "cannot write"),
    ],
)
def test_mistakes_stop_it_before_the_command_runs(options, message):
    result = tally("stat", *options.split(), "--", "echo", "ran", status=125)
    assert message in result.stderr
    assert result.stdout == ""


def test_output_to_the_commands_own_log_erases_nothing(tmp_path):
    script = f"{TALLY} stat -e task-clock -o /dev/stderr -- sh -c 'echo built >&2' 2>>log"
    run("sh", "-c", script, cwd=tmp_path)
    log = (tmp_path / "log").read_text()
    assert log.startswith("built\n") and "task-clock" in log
