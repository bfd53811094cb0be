"""Debian's kernel lets no ordinary user sample unless told to, so that is tested in a guest."""

import re
import sys

import pytest
from guest.machine import AS_USER
from guest.steady import assert_whole_stacks
from harness import BUILD, SOURCE, compile_program, run
from skips import lets_users_sample

PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@pytest.fixture
def open_guest(guest):
    guest.run(f"echo 2 > {PARANOID}")
    yield guest
    guest.run(f"echo 3 > {PARANOID}")


def test_user_records_whole_stacks_on_debians_kernel(open_guest):
    program = compile_program("steady.c", open_guest.shared / "users-steady")
    open_guest.run(f"HOME=/tmp/user-home {AS_USER} tally record -d /tmp/by-user -F 499 {program}")
    assert_whole_stacks(open_guest.fetch("/tmp/by-user"), program)


if not lets_users_sample():

    def test_those_that_the_host_skips_pass_in_the_guest(open_guest):
        files = run("grep", "-rl", r"mark\.user_sampling", SOURCE / "tests").stdout.split("\n")
        tests = f"{sys.executable} -m pytest -m user_sampling {' '.join(files)}"
        output = open_guest.run(f"TALLY_BUILD={BUILD} {tests} >&2", timeout=1800).stderr
        assert re.search(r"= \d+ passed, \d+ deselected in ", output), output
