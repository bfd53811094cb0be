"""tally top, in tmux."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import TALLY, run, tally

pytestmark = pytest.mark.heavy


class Terminal:
    """A tmux server of its own, running top in a shell that then says how top left things."""

    def __init__(self, directory, *options):
        self.socket = directory / "tmux"
        self.temporary = directory / "temporary"
        self.temporary.mkdir()
        top = shlex.join(map(str, ["env", f"TMPDIR={self.temporary}", TALLY, "top", *options]))
        script = f"""trap : INT; echo earlier text; modes=$(stty -g); {top}; status=$?
            [ "$modes" = "$(stty -g)" ] && echo modes restored; echo "exit $status"; read line"""
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", 100, "-y", 30, "sh", "-c", script)

    def tmux(self, *words, **options):
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        return run("tmux", "-S", self.socket, *words, env=environment, **options).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern, without=None):
        deadline = time.monotonic() + 60
        while True:
            text = self.text()
            if re.search(pattern, text, re.S) and not (without and without in text):
                return text
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{text}"
            time.sleep(0.05)

    def top_pid(self):
        return children_of(int(self.tmux("display", "-p", "#{pane_pid}")))[0]

    def expect_clean_end(self, status=0):
        text = self.expect(rf"earlier text\n.*modes restored\nexit {status}", without="q quit")
        assert list(self.temporary.iterdir()) == []
        return text


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@pytest.fixture
def start_top(tmp_path):
    started = []
    yield lambda *options: started.append(Terminal(tmp_path, *options)) or started[-1]
    for terminal in started:
        terminal.tmux("kill-server", status=None)


@pytest.fixture
def start_busy(workload):
    started = []
    yield lambda name: started.append(subprocess.Popen([workload(name), "300"])) or started[-1]
    for process in started:
        process.kill()
        process.wait()


def test_functions_are_sorted_filtered_and_paused(start_top, start_busy):
    top = start_top("-p", start_busy("split.c").pid, "--interval", "1s")
    top.expect(r"Function\n *[56]\d\.\d%[^\n]* sixty\n[^\n]* thirty\n[^\n]* ten\n")
    top.press("s")
    top.expect(r"by total.*main.*sixty")
    top.press("/", "T", "h", "i", "q", "BSpace", "r", "Enter")
    top.expect("with 'Thir'.*thirty", without="sixty")
    top.press("Escape")
    top.expect("sixty")

    top.press("Space")
    paused = top.expect("PAUSED")
    time.sleep(1.5)
    assert top.text() == paused
    top.press("Space")
    top.expect("samples", without=re.search(r"[\d,]+ samples", paused)[0])
    top.press("q")
    top.expect_clean_end()


def test_a_function_leads_to_its_callers_and_its_code(start_top, start_busy):
    top = start_top("-p", start_busy("chain.c").pid)
    top.expect(r"Function\n[^\n]* burn\n")
    top.press("Space", "Enter")
    top.expect(r"Callers of burn.* burn\n[^\n]* compare\n")
    top.press("Down", "e")
    top.expect(r"Callees of compare.* compare\n[^\n]* burn\n")
    top.press("Down", "a")
    top.expect(r"Code of burn.*%[^\n]*x = \(x \* 6364136223846793005u")
    top.press("s")
    top.expect(r"<burn\+0x", without="6364136223846793005u")
    top.press("Left", "Left", "Left", "?")
    top.expect("closes this help")
    top.press("x", "Tab")
    top.expect(r"Process\n *100.0%[^\n]* chain\n")
    top.press("Enter")
    top.expect(r"Functions of chain \(\d+\).* burn\n")
    top.press("v")
    top.expect(r"Services, by self.*Service\n *100.0%")


def test_it_survives_any_size_of_window(start_top, start_busy):
    top = start_top("-p", start_busy("split.c").pid)
    top.expect("sixty")
    for width, height in (12, 3), (1, 1), (60, 9), (150, 50):
        top.tmux("resize-window", "-x", width, "-y", height)
        top.press("End", "Home")
        if width >= 60:
            top.expect(rf"^(?=.*sixty)([^\n]*\n){{{height - 1}}} q quit")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_restores_the_terminal_and_ends_the_recording(start_top, start_busy, number):
    top = start_top("-p", start_busy("split.c").pid)
    top.expect("sixty")
    recorder = children_of(top.top_pid())[0]
    os.kill(top.top_pid(), number)
    top.expect_clean_end()
    assert not Path(f"/proc/{recorder}").exists()


def test_the_last_view_stays_when_the_process_ends(start_top, start_busy):
    busy = start_busy("split.c")
    top = start_top("-p", busy.pid)
    top.expect("sixty")
    busy.kill()
    busy.wait()
    top.expect("ENDED.*sixty")


def test_a_recording_that_fails_says_why(start_top):
    assert "4194305" in start_top("-p", 4194305).expect_clean_end(status=1)


def test_it_records_one_cgroup(start_top, start_busy, cgroup, workload):
    cgroup.start(workload("chain.c"), 300)
    start_busy("split.c")
    start_top("--cgroup", cgroup.path).expect("burn", without="sixty")


def test_it_reads_from_a_daemon(start_top, cgroup, workload, tmp_path):
    cgroup.start(workload("chain.c"), 300)
    tally("start", "-d", tmp_path / "store", "--cgroup", cgroup.path)
    try:
        top = start_top("-d", tmp_path / "store")
        top.expect("burn")
        assert list(top.temporary.iterdir()) == []
    finally:
        tally("stop", "-d", tmp_path / "store")


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["-p", 4194305], 1, "needs a terminal"),
        (["-d", "/no/such/session"], 1, "/no/such/session"),
        (["--daemon", "-p", 1], 2, "--pid"),
        (["--since", "10m ago"], 2, "--window"),
        (["--window", "1h"], 2, "10m"),
    ],
)
def test_mistakes_are_named(options, status, message):
    assert message in tally("top", *options, status=status).stderr
