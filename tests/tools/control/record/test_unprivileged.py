"""What an ordinary user gets, with and without sudo."""

import os
import pwd
import shutil

import pytest
from harness import BUILD, folded_stacks, report_rows, run, tally, tally_json

NOBODY = pwd.getpwnam("nobody")
# Locked memory is allowed by user, so this one is shared with no test that runs at the same time.
OWN_UID = 1_000_000 + os.getpid()


@pytest.fixture
def home(root, public_path, workload):
    """A directory with copies of the programs, since others may not enter the build tree."""
    for program in BUILD / "tally-record", BUILD / "tally-report", workload("lives.c"):
        shutil.copy(program, public_path)
    return public_path


def as_user(home, *command, uid=OWN_UID, **options):
    user = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    environment = dict(os.environ, XDG_CACHE_HOME=home / "cache")
    return run(*user, *command, cwd=home, env=environment, **options)


def top_stack(home):
    return folded_stacks(home / "tally_data").most_common(1)[0][0]


@pytest.mark.user_sampling
def test_user_gets_whole_stacks_and_is_told_of_unseen_kernel_time(home):
    script = "./lives spin 200; dd if=/dev/urandom of=/dev/null bs=1M count=60 status=none"
    assert (
        "Kernel time was not sampled" in as_user(home, "./tally-record", "sh", "-c", script).stderr
    )
    assert top_stack(home)[1] == "_start" and top_stack(home)[-2:] == ("main", "spin")
    assert tally_json("info", cwd=home)["unwinder"] == "copy"
    report = as_user(home, "./tally-report")
    assert "Kernel time was not sampled" in report.stdout and "with sudo" in report.stdout


@pytest.mark.user_sampling
def test_little_locked_memory_still_works(home):
    limit = ["prlimit", "--memlock=65536"]
    result = as_user(home, *limit, "./tally-record", "./lives", "spin", 200)
    assert "ulimit -l" in result.stderr
    assert top_stack(home)[1] == "_start" and top_stack(home)[-2:] == ("main", "spin")


@pytest.mark.user_sampling
def test_user_gets_blocked_time_by_thread(home):
    assert "by thread only" in as_user(home, "./tally-record", "--off-cpu", "sleep", 0.2).stderr
    row = report_rows(home / "tally_data", "--event", "off-cpu", "--by", "comm")[0]
    assert row["comm"] == "sleep" and row["value"] > 0.199e9


@pytest.mark.user_sampling
def test_user_gets_the_stack_and_kind_of_a_long_wait(home):
    as_user(home, "./tally-record", "--off-cpu", "sleep", 1.5)
    row = report_rows(home / "tally_data", "--event", "off-cpu", "--by", "image,wait")[0]
    assert row["image"].endswith("/sleep") and row["wait"] == "sleep"
    assert row["value"] > 1.499e9


def test_refusal_gives_the_fix_and_best_effort_runs_the_command(home, cgroup):
    command = ["./tally-record", "--cgroup", cgroup.name, "sh", "-c", "echo ran; exit 4"]
    refused = as_user(home, *command, status=125)
    assert "perf_event_paranoid" in refused.stderr and "sudo" in refused.stderr
    assert "cannot sample: " in refused.stderr and "dummy" not in refused.stderr
    assert refused.stdout == ""
    assert as_user(home, command[0], "--best-effort", *command[1:], status=4).stdout == "ran\n"


def test_session_made_under_sudo_is_the_invoking_users(home):
    sudo = dict(os.environ, SUDO_UID=str(NOBODY.pw_uid), SUDO_GID=str(NOBODY.pw_gid))
    script = "id -un; dd if=/dev/urandom of=/dev/null bs=1M count=30"
    result = tally("record", "--user", "nobody", "sh", "-c", script, cwd=home, env=sudo)
    assert result.stdout == "nobody\n"
    status = (home / "tally_data").stat()
    assert (status.st_uid, status.st_mode & 0o777) == (NOBODY.pw_uid, 0o700)
    assert "vfs_read" in as_user(home, "./tally-report", "--inclusive", uid=NOBODY.pw_uid).stdout
