"""Reports of real recordings, and how they look on a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from harness import BUILD, TALLY, WORKLOADS, record, report_rows, run, tally, tally_json
from scripted import ScriptedSession, varied_session


def on_terminal(*arguments, columns=80, lines=50, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    environment = {"LC_ALL": "C.UTF-8", "TERM": "xterm", "PATH": os.environ["PATH"]} | variables
    output = b""
    with subprocess.Popen([TALLY, *arguments], stdout=theirs, env=environment) as process:
        os.close(theirs)
        try:
            while chunk := os.read(ours, 4096):
                output += chunk
        except OSError:  # EIO is how a terminal ends
            os.close(ours)
    assert process.returncode == 0
    return output.decode()


def test_lines_and_addresses_are_those_of_the_binary(split_session, workload):
    source = (WORKLOADS / "split.c").read_text().splitlines()
    top = report_rows(split_session, "--by", "line,address", "--focus", "sixty")[0]
    assert top["file"].endswith("/split.c") and "SPINNER(sixty" in source[top["line"] - 1]
    answer = run("addr2line", "-e", workload("split.c"), top["address"]).stdout
    assert f"split.c:{top['line']}" in answer


def test_info_gives_the_facts_of_each_image(chain_session, workload):
    program = workload("chain.c")
    info = tally_json("info", "-d", chain_session)
    [image] = [image for image in info["images"] if image["path"] == str(program)]
    assert f"Build ID: {image['build_id']}" in run("readelf", "-n", program).stdout
    assert image["mtime"] == int(program.stat().st_mtime)
    assert any("libc.so" in image["path"] for image in info["images"])
    assert info["format_version"] == 2 and info["unwinder"] in ("bpf", "copy")
    assert [(event["name"], event["unit"]) for event in info["events"]] == [("cpu-clock", "ns")]
    assert info["samples"] == sum(row["samples"] for row in report_rows(chain_session))
    text = tally("info", "-d", chain_session, "--images").stdout
    assert re.search(rf"100% +symtab +itself +\w+ +{program}\n", text)


def test_wall_time_needs_blocked_time(split_session):
    assert "--off-cpu" in tally("report", "-d", split_session, "--event", "wall", status=1).stderr


def test_a_stripped_program_gets_a_hint(workload, tmp_path):
    session = record(tmp_path / "s", workload("split.c", "-s"), 0.2)
    text = tally("report", "-d", session).stdout
    assert "unnamed code in split" in text and "split+0x" in text


def test_processes_show_their_command_lines(workload, tmp_path):
    split = workload("split.c")
    script = f"{split} 0.1; {split} 0.3; true"
    session = record(tmp_path / "s", "sh", "-c", script, options=["--keep-args"])
    rows = report_rows(session, "--processes")
    assert rows[0]["percent"] == 100
    assert [(row["parent"], row["arguments"]) for row in rows[1:]] == [
        (0, f"{split} 0.3"),
        (0, f"{split} 0.1"),
    ]


@pytest.mark.parametrize("runs", [1, 2])
def test_a_real_contended_lock_shows_beside_its_idle_pool(root, workload, tmp_path, runs):
    options = ["--off-cpu", "--repeat", runs]
    session = record(tmp_path / "s", workload("idle_pool.c"), 200, options=options)
    _, active, idle = tally("report", "-d", session, "--event", "off-cpu").stdout.split("\n\n")
    assert re.search(r"futex .* take_lock\b", active)
    assert not re.search(r"futex .* wait_for_work", active)
    # A wait whose end the kernel ran no hook at has no stack, and so no reason.
    unseen = report_rows(
        session, "-e", "off-cpu", "--comm", "pool", "--wait", "other", "--by", "tid"
    )
    placed = 32 * runs - sum(row["value"] > 0.5e9 for row in unseen)
    assert placed > 24 * runs and re.search(rf" s +{placed} .* wait_for_work\b", idle)


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "session"
    with ScriptedSession(path) as session:
        for size in range(1, 21):
            session.add(
                0, ["main", f"store::Table<{'std::vector<int>, ' * 9}int>::find{size}"], size
            )
    return path


@pytest.mark.parametrize("columns", [50, 80])
@pytest.mark.parametrize("view", [[], ["--inclusive"], ["--tree"], ["--processes"]])
def test_text_fits_the_terminal_and_keeps_the_end_of_a_name(long_names, columns, view):
    text = on_terminal("report", "-d", long_names, *view, columns=columns, NO_COLOR="1")
    assert max(len(line) for line in text.splitlines() if str(long_names) not in line) <= columns
    assert "\x1b" not in text
    assert view == ["--processes"] or "find20\r" in text


def test_colour_is_for_terminals_alone(long_names):
    assert "\x1b[" in on_terminal("report", "-d", long_names)
    piped = tally("report", "-d", long_names, "--full-names").stdout
    assert "\x1b" not in piped and piped.count("std::vector<int>") == 20 * 9


def test_only_long_output_goes_through_the_pager(long_names):
    pager = dict(PAGER="sed s/^/paged:/")
    assert on_terminal("report", "-d", long_names, lines=10, **pager).startswith("paged:")
    assert "paged:" not in on_terminal("report", "-d", long_names, lines=50, **pager)


def test_an_event_that_leaves_out_the_kernel_gets_no_advice_to_use_sudo(workload, tmp_path):
    session = record(tmp_path, workload("split.c"), 0.05, options=["-e", "cpu-clock:u"])
    text = tally("report", "-d", session).stdout
    assert "modifier u leaves it out" in text and "sudo" not in text


def test_slow_reading_shows_progress_on_a_terminal_and_then_erases_it(tmp_path):
    session = varied_session(tmp_path / "session")
    slowly = "strace -f -o /dev/null -e trace=pread64 -e inject=pread64:delay_enter=80ms"
    command = f"{slowly} {BUILD}/tally-report -d {session} > /dev/null"
    environment = os.environ | {"TERM": "xterm", "ASAN_OPTIONS": "detect_leaks=0"}
    shown = run("script", "-qec", command, "/dev/null", env=environment).stdout
    assert re.search(r"Reading samples: \d+%.*\x1b\[K$", shown, re.DOTALL)
