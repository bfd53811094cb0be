import subprocess

import pytest


class Obeying:
    """A running obeys.c."""

    def __init__(self, cgroup, *command):
        self.process = cgroup.start(
            *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def do(self, *lines):
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "done\n"

    def end(self):
        self.process.communicate()


@pytest.fixture
def obeying(cgroup, workload):
    """obeying() starts obeys.c in the daemon's cgroup; obeying(COMMAND...) another copy of it."""
    return lambda *command: Obeying(cgroup, *(command or [workload("files/obeys.c")]))


@pytest.fixture
def library(workload):
    """library(NAME) is the path of a library whose function of that name spins."""
    return lambda name: workload("files/obeys.c", "-shared", "-fPIC", f"-DWORK={name}")
