"""A command that a signal ends leaves no temporary file or directory."""

import os
import signal
import subprocess

import pytest
from harness import TALLY, folded_stacks, run, tally
from own_daemon import wait_for

ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def default_signals():
    for number in ENDINGS:
        signal.signal(number, signal.SIG_DFL)


def end_at_first_rename(number, scratch, *arguments):
    """A rename is the last step in making any file, so its draft is there when the signal comes."""
    inject = f"inject=/^rename:error=EIO:signal={number.name}"
    strace = ["strace", "-f", "-o", "/dev/null", "-e", "trace=/^rename", "-e", inject]
    options = dict(env={**os.environ, "TMPDIR": str(scratch)}, preexec_fn=default_signals)
    run(*strace, TALLY, *arguments, status=-number, **options)


@pytest.mark.parametrize("number", ENDINGS)
@pytest.mark.parametrize(
    "words", [["archive"], ["archive", "--comm", "split"], ["export", "--format", "folded"]]
)
def test_output_keeps_what_it_had_and_gains_no_neighbour(split_session, tmp_path, words, number):
    output = tmp_path / "out"
    output.write_text("before")
    end_at_first_rename(number, tmp_path, *words, "-d", split_session, "-o", output)
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "before"


def start_import(session, **options):
    command = [TALLY, "import", "-", "-d", session]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, **options)
    process.stdin.write(b"main;new 1\n" * 5000)
    process.stdin.flush()
    wait_for((session / "lock").exists)
    return process


@pytest.mark.parametrize("number", ENDINGS)
def test_import_leaves_the_session_as_it_was(tmp_path, number):
    old, new = tmp_path / "old", tmp_path / "new"
    tally("import", "-", "-d", old, input="main;old 1\n")
    before = sorted(tmp_path.rglob("*"))
    for session in old, new:
        with start_import(session, preexec_fn=default_signals) as process:
            process.send_signal(number)
            assert process.wait() == -number
    assert sorted(tmp_path.rglob("*")) == before


def test_hangup_stays_ignored_under_nohup(tmp_path):
    def ignore():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with start_import(tmp_path / "s", preexec_fn=ignore) as process:
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0
    assert sum(folded_stacks(tmp_path / "s").values()) == 5000
