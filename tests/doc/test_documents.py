"""Runs the commands that the README and the tutorial show."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from harness import SOURCE, TALLY, compile_program, run

pytestmark = pytest.mark.heavy

SPIKE_TIME = 3 * 3600 + 12 * 60
SERVICE = """while :; do
    sqlite3 :memory: 'select count(distinct value % 997) from generate_series(1, 100000)'
    sleep 0.5
done"""
# What stands in for tally, so that nothing but the test's own cgroup is ever sampled.
CONFINED = """#!/bin/bash
words=()
for word; do
    [[ $word == -a || $word == --all ]] && [[ $1 != annotate ]] && word=--cgroup={cgroup}
    words+=("$word")
done
[[ $1 == start ]] && words+=(--cgroup={cgroup})
exec {tally} "${{words[@]}}"
"""
NEEDS_MORE = re.compile(r"tally (top|push|fleet|import)\b| -p | --cgroup | [A-Z]{3,}\b")


def code_lines(document):
    blocks = re.findall(r"^```.*?\n(.*?)^```", (SOURCE / document).read_text(), re.M | re.S)
    return "".join(blocks).replace("\\\n", "").splitlines()


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


class Machine:
    """A reader's machine, with a /var/lib of its own and a clock that is about to show 03:12."""

    def __init__(self, directory, cgroup):
        self.home, self.cgroup = directory / "home", cgroup
        self.state, self.programs = directory / "state", directory / "bin"
        for path in self.home, self.state, self.programs:
            path.mkdir()
        for name in "doc", "tests":
            (self.home / name).symlink_to(SOURCE / name)
        (self.home / "build").symlink_to(self.programs)
        write_script(self.programs / "sudo", '#!/bin/sh\nexec "$@"\n')
        confined = CONFINED.format(tally=shlex.quote(str(TALLY)), cgroup=cgroup.path)
        write_script(self.programs / "tally", confined)
        self.environment = {**os.environ, "PATH": f"{self.programs}:{os.environ['PATH']}"}

    def shell(self, command, status=0):
        script = f"mount --bind {shlex.quote(str(self.state))} /var/lib && exec 2>&1 && {command}"
        words = ["unshare", "--mount", "bash", "-o", "pipefail", "-c", script]
        result = run(*words, cwd=self.home, env=self.environment, status=None)
        assert status in (None, result.returncode), f"{command}\n{result.stdout}"
        return result.stdout

    def pass_the_night(self, quiet=30, spike=2):
        """A service runs all along. At 03:12 a job runs a program, which is then deleted."""
        program = compile_program(SOURCE / "doc/tutorial/visitors.c", self.programs / "visitors")
        (self.state / "log").write_text("".join(f"user{number}\n" for number in range(150_000)))
        job = f"#!/bin/sh\nwhile :; do sort -r {self.state}/log | {program} /dev/stdin; done\n"
        write_script(self.programs / "nightly-stats", job)

        self.cgroup.start("sh", "-c", SERVICE, stdout=subprocess.DEVNULL)
        time.sleep(quiet)
        time.sleep(1 - time.time() % 1)
        ahead = (SPIKE_TIME - int(time.time())) % 86400
        self.environment["TZ"] = time.strftime("LOC-%H:%M:%S", time.gmtime(ahead))
        enough = self.cgroup.cpu_seconds() + spike
        nightly = self.cgroup.start(
            self.programs / "nightly-stats", stdout=subprocess.DEVNULL, process_group=0
        )
        while self.cgroup.cpu_seconds() < enough:
            time.sleep(0.05)
        os.killpg(nightly.pid, signal.SIGKILL)
        program.unlink()

    def follow(self, commands):
        """The output of each command. One that `echo $?` follows may fail, and that shows how."""
        outputs = {}
        for command, following in zip(commands, commands[1:] + [""]):
            if command != "echo $?":
                outputs[command] = self.shell(command + "; echo $?" * (following == "echo $?"))
            if re.search(r"tally start\b(?!.*--help)", command):
                self.pass_the_night()
        return outputs


@pytest.fixture
def machine(tmp_path, cgroup):
    started = Machine(tmp_path, cgroup)
    yield started
    started.shell("tally stop", status=None)


def test_the_commands_in_the_readme_run(machine, workload):
    lines = [re.sub(r"^\$ | +#.*", "", line) for line in code_lines("README.md")]
    commands = [
        line for line in lines if re.match(r"(sudo )?(build/)?tally [a-z]+(?![a-z:])", line)
    ]
    for name in re.findall(r"-- \./(\S+)", "\n".join(commands)):
        shutil.copy(workload("split.c"), machine.home / name)
    assert commands
    machine.follow([f"{line} --help" if NEEDS_MORE.search(line) else line for line in commands])


def test_the_tutorial_finds_what_it_says(machine):
    lines = code_lines("doc/tutorial.md")
    outputs = machine.follow([line[2:] for line in lines if line.startswith("$ ")])

    def output_of(words):
        return next(output for command, output in outputs.items() if words in command)

    assert re.search(r"symbol\n.*strcmp", output_of("tally report --limit"))
    assert re.search(r"strcmp.*\n.* find\n.* main\n", output_of("--callers"))
    assert re.search(r"% .*while \(visitor && strcmp", output_of("tally annotate"))
    assert re.search(r"\(-9\d\.\d%", output_of("tally diff --limit"))

    assert re.search(r"\(visitors\): find took", output_of("tally explain"))
    assert re.search(r"03:1\d:\d\d .*visitors", output_of("tally timeline"))
    assert re.search(r"nightly-stats .* killed by SIGKILL|not logged", output_of("tally log"))
    assert re.search(r"nightly-stats.*\n.* visitors( x\d+)?\n", output_of("--processes"))
    assert re.search(r"main(.*\n)+.*find\n.*strcmp", output_of("--tree"))

    assert re.search(r"symbol\n.*strcmp(.*\n)+3\n$", output_of("--fail-above"))
    assert "<canvas" in (machine.home / "change.html").read_text()

    assert re.search(r" - +sessions +reply\n.* MB +sessions +log_in", output_of("report -d leak"))
    assert re.search(r"100.0% .*current = malloc", output_of("live-bytes log_in"))
