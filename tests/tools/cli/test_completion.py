"""Tab completion, typed into real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from harness import BUILD, SOURCE

FOLDER = SOURCE / "tools" / "cli" / "completion"
# Control-T prints the line as it stands, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f""". {FOLDER}/tally; bind -x '"\\C-t": echo "LINE""[$READLINE_LINE]"; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath+=({FOLDER}); autoload compinit; compinit -uD; bindkey -e; "
        'show() { print -r "LINE""[$BUFFER]"; BUFFER= }; zle -N show; bindkey "^T" show',
    ),
}


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    command, setup = SHELLS[request.param]
    home = tmp_path_factory.mktemp("home")
    (home / "session-folder").mkdir()
    ours, theirs = pty.openpty()
    environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": home, "TERM": "dumb"}
    streams = dict(stdin=theirs, stdout=theirs, stderr=theirs)
    shell = subprocess.Popen(["setsid", "-c", *command], cwd=home, env=environment, **streams)

    def type_until(keys, pattern):
        os.write(ours, keys.encode())
        output = ""
        while not (found := re.search(pattern, output, re.DOTALL)):
            assert select.select([ours], [], [], 120)[0], output
            output += os.read(ours, 4096).decode()
        return found[1]

    type_until(f"{setup}; PS1=RE''ADY\n", "(READY)")
    yield lambda typed: type_until(f"{typed}\t\x14", r"LINE\[(.*?)\]").rstrip(" ,/")
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "typed, added",
    [
        ("tally rep", "ort"),
        ("tally help ann", "otate"),
        ("tally report --incl", "usive"),
        ("tally report --format j", "son"),
        ("tally stat --format=c", "sv"),
        ("tally export --format fol", "ded"),
        ("tally export --format llvm", "-sample"),
        ("tally record --call-graph d", "warf"),
        ("tally stat -e faults,task-c", "lock"),
        ("tally report -d sess", "ion-folder"),
        ("tally record -- sha256s", "um"),
    ],
)
def test_tab_completes(complete, typed, added):
    assert complete(typed) == typed + added


def test_tab_completes_after_a_colon(root, complete):
    assert complete("tally stat -e sched:sched_swi") == "tally stat -e sched:sched_switch"
