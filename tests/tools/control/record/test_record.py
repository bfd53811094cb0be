"""The main job: known workloads come out right, and `tally record` behaves as a wrapper should."""

import math
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from attaching import ready_process, wait_until
from harness import TALLY, WORKLOADS, folded_stacks, record, report_rows, run, tally, tally_json

LIVES = "lives.c"
QUERY = "with recursive n(i) as (select 1 union all select i+1 from n where i < 1500000)"
PROGRAMS = {
    "sqlite3": ["sqlite3", ":memory:", QUERY + " select sum(length(printf('%d', i))) from n"],
    "python3": [sys.executable, "-c", "for i in range(40): sorted(map(str, range(10**5)))"],
}


def info(session):
    return tally_json("info", "-d", session)


def samples_by(session, key, *options):
    return Counter(
        {row[key]: row["samples"] for row in report_rows(session, "--by", key, *options)}
    )


def test_split_is_sixty_thirty_ten_and_matches_its_cpu_time(split_session):
    samples = samples_by(split_session, "symbol")
    total = sum(samples.values())
    assert total == pytest.approx(2 * 999, rel=0.05)
    for name, share in ("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1):
        error = math.sqrt(share * (1 - share) / total)
        assert samples[name] / total == pytest.approx(share, abs=4 * error)


def test_chain_has_exactly_the_expected_stack(chain_session):
    expected = re.compile(
        r"chain;_start;[^;]*;[^;]*;main;(descend;){20}"
        r"sort_keys;([^;]*(sort|libc)[^;]*;)+compare;burn"
    )
    stacks = folded_stacks(chain_session, "--no-inline")
    burning = {stack: count for stack, count in stacks.items() if stack[-1] == "burn"}
    right = sum(count for stack, count in burning.items() if expected.fullmatch(";".join(stack)))
    assert right > 900 and right >= 0.995 * sum(burning.values())


@pytest.mark.parametrize("name", PROGRAMS)
def test_distribution_binaries_have_whole_stacks_and_perfs_shares(name, tmp_path):
    data = tmp_path / "perf.data"
    perf = ["perf", "record", "-N", "-e", "cpu-clock", "-F", 997, "-o", data, "--"]
    session = record(tmp_path / "session", *perf, *PROGRAMS[name])
    stacks = folded_stacks(session, "--comm", name)
    truncated = sum(count for stack, count in stacks.items() if stack[1] == "[truncated]")
    assert truncated <= 0.01 * stacks.total()

    listing = run("perf", "report", "-i", data, "-n", "--stdio", "-q", "--sort", "symbol").stdout
    # Not the kernel's: each profiler has samples at the end of the other's interrupts.
    rows = re.findall(r"^ +[\d.]+% +(\d+) +\[\.\] (\S+)", listing, re.MULTILINE)
    total = sum(int(count) for count, _ in rows)
    named = [(int(count), symbol) for count, symbol in rows if not symbol.startswith("0x")][:5]
    ours = samples_by(session, "symbol", "--comm", name, "--native", "--image", "/*")
    # Among aliases, perf may pick another name than we do.
    shared = [(count, symbol) for count, symbol in named if symbol in ours]
    assert len(shared) >= 2
    for count, symbol in shared:
        share = count / total
        error = math.sqrt(2 * share * (1 - share) / total)
        assert ours[symbol] / ours.total() == pytest.approx(share, abs=4 * error)


def test_summary_tells_the_totals_and_the_next_step(workload, tmp_path):
    result = tally("record", "--", workload(LIVES), "spin", 100, cwd=tmp_path)
    stored = info(tmp_path / "tally_data")
    counts = f"{stored['samples']} samples, {stored['lost']} lost"
    summary = rf"s wall, [\d.]+ ms CPU; {counts}, [\d.]+% whole stacks; .*B in tally_data"
    assert re.search(summary, result.stderr), result.stderr
    # The kernel skips the samples that interrupt the BPF work of other tests.
    assert stored["lost"] == stored["losses"]["skipped"]
    assert result.stderr.endswith("Next: tally report\n") and result.stdout == ""
    assert (tmp_path / "tally_data").stat().st_mode & 0o777 == 0o700


def test_mostly_waiting_is_said_by_record_and_report(tmp_path):
    assert "ostly waiting" in tally("record", "--", "sleep", 1.1, cwd=tmp_path).stderr
    report = tally("report", cwd=tmp_path, status=None)
    assert "ostly waiting" in report.stdout + report.stderr


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -USR1 $$"], 128 + signal.SIGUSR1),
        (["no-such-program"], 127),
        ([WORKLOADS / "query.sql"], 126),
    ],
)
def test_exit_status_is_the_commands(command, status, tmp_path):
    tally("record", "--", *command, cwd=tmp_path, status=status)


@pytest.mark.parametrize(
    "options, message",
    [
        ([], "say what to sample"),
        (["-F", "fast", "true"], "--frequency: 'fast'"),
        (["-F", "99", "-c", "5", "true"], "either -F or -c"),
        (["-F", "1000000", "true"], "perf_event_max_sample_rate"),
        (["--call-graph=lbr", "true"], "dwarf, fp or none"),
        (["-e", "cpu-clok", "true"], "cpu-clock"),
        (["-p", "2147483647"], "2147483647"),
        (["-p", "1", "--cgroup", "/x"], "choose one"),
        (["--cgroup", "/no/such/group"], "/no/such/group"),
        (["--user", "no-such-user", "true"], "no-such-user"),
        (["-d", "/dev/null/session", "true"], "/dev/null: Not a directory"),
    ],
)
def test_our_own_failure_names_its_cause_and_leaves_nothing(options, message, tmp_path):
    assert message in tally("record", *options, cwd=tmp_path, status=125).stderr
    assert not any(tmp_path.iterdir())


def test_as_many_events_as_the_message_allows_make_a_sound_file(tmp_path):
    def record_events(count, **options):
        events = ",".join(f"page-faults/period={100000 + i}/" for i in range(count))
        return tally("record", "-d", tmp_path, "-e", events, "--growth", "true", **options)

    most = int(re.search(r"at most (\d+) events", record_events(300, status=125).stderr)[1])
    record_events(most + 1, status=125)
    record_events(most)
    assert "growth-bytes" in tally("info", "-d", tmp_path).stdout


def test_command_gets_our_input_signals_and_descriptors(tmp_path):
    script = "cat; grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n"
    plain = run("sh", "-c", script, input="text\n").stdout
    assert tally("record", "sh", "-c", script, input="text\n", cwd=tmp_path).stdout == plain


def test_earlier_run_moves_to_previous_once_the_command_has_started(workload, tmp_path):
    session = record(tmp_path / "session", workload(LIVES, "-DSPIN=first"), "spin", 30)
    record(session, "no-such-program", status=127)
    assert "first" in samples_by(session, "symbol")
    record(session, workload(LIVES, "-DSPIN=second"), "spin", 30)
    assert "first" not in samples_by(session, "symbol")
    assert "first" in samples_by(session / "previous", "symbol")
    record(session, workload(LIVES, "-DSPIN=first"), "spin", 30, options=["--append"])
    assert {"first", "second"} <= set(samples_by(session, "symbol"))


def test_repeat_stores_each_run_and_stops_at_a_failure(workload, tmp_path):
    session = record(tmp_path / "session", workload(LIVES), "spin", 30, options=["--repeat", 3])
    assert len(samples_by(session, "pid")) == 3
    failing = tally("record", "-r", 3, "sh", "-c", "echo ran; exit 2", cwd=tmp_path, status=2)
    assert failing.stdout == "ran\n"


def test_second_writer_is_refused(tmp_path):
    inner = [TALLY, "record", "true"]
    assert "tally_data" in tally("record", "-q", *inner, cwd=tmp_path, status=125).stderr


def spinning_for_ever(workload, session):
    script = f"{workload(LIVES)} spin 100; echo ready; exec sleep 600"
    return [TALLY, "record", "-d", session, "sh", "-c", script]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_ends_the_command_and_keeps_the_profile(number, workload, tmp_path):
    def default_action():
        signal.signal(number, signal.SIG_DFL)

    command = spinning_for_ever(workload, tmp_path)
    with ready_process(*command, preexec_fn=default_action) as recorder:
        recorder.send_signal(number)
        assert recorder.wait(60) == 128 + number
    assert samples_by(tmp_path, "symbol")["spin"] > 50


def test_ctrl_c_reaches_the_command_once(tmp_path):
    program = (
        "import signal, time; seen = []\n"
        "signal.signal(signal.SIGINT, lambda *_: seen.append(1)); print('ready', flush=True)\n"
        "while not seen: time.sleep(0.01)\n"
        "time.sleep(0.2); exit(len(seen))"
    )
    terminal, inside = pty.openpty()
    command = ["setsid", "--ctty", TALLY, "record", "-d", tmp_path, sys.executable, "-c", program]
    recorder = subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside)
    os.close(inside)
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert recorder.wait(60) == 1
    os.close(terminal)
    assert info(tmp_path)["samples"] > 0


def test_duration_ends_sampling_but_not_the_command(workload, tmp_path):
    script = f"sleep 0.5; {workload(LIVES)} spin 50; exit 3"
    record(tmp_path, "sh", "-c", script, options=["--duration", "100ms"], status=3)
    assert "lives" not in tally("export", "-d", tmp_path, "--format", "folded", status=None).stdout


def test_children_left_running_are_named(tmp_path):
    script = "sleep 600 >&- 2>&- & echo $!; until grep -q sleep /proc/$!/comm; do :; done"
    result = tally("record", "sh", "-c", script, cwd=tmp_path)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert f"left 1 child running, no longer sampled: sleep ({int(result.stdout)})" in result.stderr


def test_children_that_were_running_already_are_warned_of(tmp_path):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(["sh", "-c", "sh -c 'echo $$; read _'; true"], **pipes) as parent:
        child = parent.stdout.readline().strip()

        def said(pids):
            return tally("record", "-d", tmp_path, "--duration", "20ms", "-p", pids).stderr

        assert "1 child is running already" in said(parent.pid)
        assert "already" not in said(f"{parent.pid},{child}")


def test_frame_pointers_give_stacks_and_none_gives_leaves(workload, tmp_path):
    program = workload(LIVES, "-O0", "-fno-omit-frame-pointer")
    record(tmp_path, program, "spin", 100, options=["--call-graph=fp"])
    assert info(tmp_path)["unwinder"] == "fp"
    assert folded_stacks(tmp_path).most_common(1)[0][0][-2:] == ("main", "spin")
    record(tmp_path, program, "spin", 100, options=["--call-graph", "NONE"])
    assert (info(tmp_path)["unwinder"], info(tmp_path)["truncated"]) == ("none", 0)
    assert folded_stacks(tmp_path).most_common(1)[0][0] == ("lives", "spin")


def test_cycles_use_the_hardware_or_say_that_the_timer_stood_in(workload, tmp_path):
    result = tally("record", "-d", tmp_path, "-e", "cycles", workload(LIVES), "spin", 100)
    by_timer = "stood in" in result.stderr
    assert info(tmp_path)["events"][0]["name"] == ("cpu-clock" if by_timer else "cycles")
    assert samples_by(tmp_path, "symbol").most_common(1)[0][0] == "spin"


def test_each_event_has_its_own_period(tmp_path):
    touch = [
        sys.executable,
        "-c",
        "import mmap; m = mmap.mmap(-1, 40960000); m[::4096] = bytes(10000)",
    ]
    record(tmp_path, *touch, options=["-e", "page-faults:100", "-e", "cpu-clock", "-F", "2k"])
    faults = report_rows(tmp_path, "--by", "comm", "--event", "page-faults")[0]
    assert faults["value"] == 100 * faults["samples"] and 10000 <= faults["value"] < 14000
    clock = report_rows(tmp_path, "--by", "comm", "--event", "cpu-clock")[0]
    # A timer that fires late gives one sample for several periods.
    assert clock["value"] % 500000 == 0 and clock["value"] < 900000 * clock["samples"]


def test_kernel_frames_lie_on_top_of_user_frames(root, tmp_path):
    record(tmp_path, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60")
    stack = folded_stacks(tmp_path).most_common(1)[0][0]
    kernel = [frame.endswith("_[k]") for frame in stack]
    assert kernel == sorted(kernel) and "vfs_read_[k]" in stack and "read" in stack


def test_arguments_are_kept_only_when_asked(workload, tmp_path):
    for options, kept in ([], False), (["--keep-args"], True):
        record(tmp_path, workload(LIVES), "spin", 200, "swordfish", options=options)
        assert ("swordfish" in tally("report", "-d", tmp_path, "--processes").stdout) == kept


def test_copy_of_a_session_keeps_names_after_the_program_is_deleted(workload, tmp_path):
    program = shutil.copy(workload(LIVES), tmp_path)
    record(tmp_path / "session", program, "spin", 50)
    os.remove(program)
    shutil.move(tmp_path / "session", tmp_path / "elsewhere")
    assert samples_by(tmp_path / "elsewhere", "symbol").most_common(1)[0][0] == "spin"


def test_samples_that_find_the_ring_full_are_counted(workload, tmp_path):
    options = ["-e", "page-faults", "-c", 1, "--call-graph=none"]
    pages = 60000
    program = (
        "import mmap, sys; print('ready', flush=True); sys.stdin.read()\n"
        f"m = mmap.mmap(-1, 4096 * {pages}); m[::4096] = bytes({pages}); print('done', flush=True)"
    )
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0)), sys.executable, "-c", program]
    command = [TALLY, "record", "-d", tmp_path, *options, *on_one_cpu]
    with ready_process(*command, stderr=subprocess.DEVNULL) as recorder:
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: " T " in open(f"/proc/{recorder.pid}/stat").read())
        recorder.stdin.close()
        assert recorder.stdout.readline() == b"done\n"
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait(60) == 0
    totals = info(tmp_path)
    assert totals["lost"] > 0 and pages <= totals["samples"] + totals["lost"] < pages + 3000
