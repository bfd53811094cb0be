"""Where the kernel makes sampling hard, the result is right or says what is missing and why."""

import shutil
import time
from pathlib import Path

import pytest
from harness import TALLY, built_with, folded_stacks, record, run, tally, tally_json


def said(result, session):
    """What record and the report each told, on one line."""
    report = tally("report", "-d", session, status=None)
    return [" ".join(text.split()) for text in (result.stderr, report.stdout + report.stderr)]


def spinning(session, *options):
    return sum(n for stack, n in folded_stacks(session, *options).items() if "spin" in stack)


@pytest.mark.parametrize("offset", [86400, -1])
@pytest.mark.parametrize("options", [[], ["--unwinder=copy", "--per-thread", "--off-cpu"]])
def test_samples_in_a_time_namespace_have_their_dates(root, workload, tmp_path, offset, options):
    if not Path("/proc/self/ns/time").exists():
        pytest.skip("needs a kernel with time namespaces")
    shifted = ["unshare", "-Tf", "--monotonic", offset, "--boottime", offset]
    start = time.time() - 0.01
    run(*shifted, TALLY, "record", "-d", tmp_path, *options, workload("lives.c"), "spin", 200)
    during = ["--since", f"@{start:.2f}", "--until", f"@{time.time() + 0.02:.2f}"]
    assert spinning(tmp_path, *during) == spinning(tmp_path) > 100


@pytest.fixture(params=[0o711, 0o2755], ids=["unreadable", "setgid"])
def protected(request, root, workload, public_path):
    """The words that run, as nobody, a program that the kernel will not follow a thread into."""
    program = Path(shutil.copy(workload("lives.c"), public_path / "guarded"))
    program.chmod(request.param)
    return ["--user", "nobody", "sh", "-c", f"{program} spin 200; true"]


def test_protected_program_is_sampled_with_privilege(protected, tmp_path):
    result = tally("record", "-d", tmp_path, *protected)
    assert spinning(tmp_path) > 100
    assert not any("setuid" in text for text in said(result, tmp_path))


def test_protected_program_that_is_not_sampled_is_named(protected, tmp_path):
    result = tally("record", "-d", tmp_path, "--per-thread", *protected)
    for text in said(result, tmp_path):
        assert "stopped sampling cpu-clock when guarded started" in text
        assert "setuid" in text and " -F" not in text


def test_daemon_keeps_the_names_of_a_protected_program(daemon, cgroup, protected):
    daemon.start("-F", 499)
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    cgroup.start(*as_nobody, *protected[2:]).wait()
    assert spinning(daemon.directory) > 50


def test_uprobe_says_that_it_misses_new_threads(root, brief, tmp_path):
    def probed(function, threads):
        event = f"uprobe:{brief}:{function}"
        result = tally("record", "-d", tmp_path, "-e", event, brief, "threads", threads)
        return ["a uprobe cannot follow them" in text for text in said(result, tmp_path)]

    assert probed("briefly", 3) == [True, True]
    assert probed("main", 0) == [False, False]


def check_accounts(session, seconds):
    info = tally_json("info", "-d", session)
    assert info["lost"] > 0.1 * info["samples"]
    assert info["samples"] + info["lost"] == pytest.approx(seconds * 999, rel=0.15)


@pytest.fixture
def bpf(root):
    if not built_with("BPF"):
        pytest.skip("tally was configured with --disable-bpf")


@pytest.mark.alone
def test_samples_that_other_bpf_work_drops_are_counted(bpf, brief, tmp_path):
    result = tally("record", "-d", tmp_path, brief, "maps", 600)
    check_accounts(tmp_path, 0.6)
    assert "interrupt other BPF work" in said(result, tmp_path)[0]
    record(tmp_path, brief, "maps", 100, options=["--unwinder=copy", "--per-thread"])
    assert tally_json("info", "-d", tmp_path)["lost"] == 0


def test_daemon_counts_them_too(bpf, daemon, cgroup, brief):
    daemon.start("-F", 999)
    if daemon.status()["unwinder"] != "bpf":
        pytest.skip("needs a kernel that the in-kernel unwinder runs on")
    cgroup.start(brief, "maps", 600).wait()
    assert daemon.status()["losses"]["skipped"] > 0
    check_accounts(daemon.directory, cgroup.cpu_seconds())
