"""tally check tells apart what can stand in the way. The paranoid levels are tried in a guest."""

import json
import shutil

import pytest
from harness import BUILD, TALLY, run, tally


def obstacles(*command, status=0):
    rows = json.loads(run(*command, "--format", "json", status=status).stdout)["rows"]
    return {row["ability"]: (row["obstacle"], row["reason"]) for row in rows}


@pytest.fixture
def unprivileged(root, public_path):
    """The start of a command line that runs one of the tools as an ordinary user."""
    user = "setpriv --reuid 54321 --regid 54321 --clear-groups --inh-caps -all".split()
    return lambda tool: [*user, shutil.copy(BUILD / f"tally-{tool}", public_path)]


def test_quiet_prints_nothing():
    result = tally("check", "--quiet")
    assert result.stdout + result.stderr == ""


def test_root_can_do_all_that_needs_no_hardware(root):
    found = obstacles(TALLY, "check")
    for ability in "record", "kernel", "system", "large_rings", "tracepoints", "uprobes":
        assert found[ability] == (None, None)


def test_seccomp_is_named(workload):
    denied = [workload("deny_perf.c"), TALLY]
    obstacle, reason = obstacles(*denied, "check", status=1)["record"]
    assert obstacle == "seccomp" and "--cap-add PERFMON" in reason
    assert run(*denied, "check", "--quiet", status=1).stdout == ""
    assert "seccomp" in run(*denied, "stat", "true", status=125).stderr


@pytest.mark.user_sampling
def test_paranoid_capabilities_and_locked_memory_are_told_apart(unprivileged):
    found = obstacles("prlimit", "--memlock=65536", *unprivileged("check"))
    assert found["record"] == (None, None)
    assert found["kernel"][0] == "paranoid" and "perf_event_paranoid=1" in found["kernel"][1]
    assert found["system"][0] == "paranoid" and "perf_event_paranoid=0" in found["system"][1]
    assert found["uprobes"][0] == "capability" and "CAP_SYS_ADMIN" in found["uprobes"][1]
    assert found["large_rings"][0] == "locked_memory" and "ulimit -l" in found["large_rings"][1]


@pytest.mark.user_sampling
def test_stat_settles_for_user_code_unless_the_kernel_was_asked_for(unprivileged):
    stat = unprivileged("stat")
    result = run(*stat, "-e", "page-faults", "--format", "json", "/bin/true")
    (row,) = json.loads(result.stdout)["rows"]
    assert row["value"] > 0 and row["kernel"] is False
    assert "kernel code are not counted" in result.stderr
    for event in "page-faults:k", "context-switches":
        assert "paranoid is 2" in run(*stat, "-e", event, "/bin/true", status=125).stderr
