"""The BPF program and the walk over a stack copy give the same frames for the same samples."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, WORKLOADS, run

COMPARE = BUILD / "tests/daemon/unwind/compare_unwinders"


def compare(*command):
    """How many of 600 samples the kernel finished alone, and how many it handed over."""
    if not COMPARE.exists():
        pytest.skip("needs a build with BPF")
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            # By then it has mapped its libraries.
            while cpu_seconds(process.pid) < 0.05:
                time.sleep(0.01)
            return map(int, run(COMPARE, process.pid, 600).stdout.split())
        finally:
            process.kill()


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize(
    "command", ["chain.c 60 150", "hard_stacks.c signal 60", "hard_stacks.c clock 60"]
)
def test_unwinders_agree_on_known_stacks(root, workload, command):
    source, *arguments = command.split()
    finished, handed_over = compare(workload(source), *arguments)
    assert finished > 300 and handed_over > 0


def test_unwinders_agree_on_a_distribution_program(root):
    finished, _ = compare("sqlite3", ":memory:", *[f".read {WORKLOADS / 'query.sql'}"] * 20)
    assert finished > 300


def test_rules_that_bpf_cannot_evaluate_are_handed_over(root, workload):
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64, for the workload's assembly")
    _, handed_over = compare(workload("odd_frames.c"), 60)
    assert handed_over > 500


@pytest.mark.parametrize("changes, frames", [(0, 3), (1, 1)])
def test_a_stack_outlives_its_code_map_unless_the_mappings_changed(root, changes, frames):
    if not COMPARE.exists():
        pytest.skip("needs a build with BPF")
    assert int(run(COMPARE.with_name("evicted_code_map"), changes).stdout) == frames
