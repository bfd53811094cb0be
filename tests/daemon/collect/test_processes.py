"""Processes that come, go and change while they are sampled."""

import os
import re
import shutil
import subprocess

import pytest
from attaching import ready_process, recording
from harness import TALLY, folded_stacks, record, record_ahead, report_rows, run, tally

LIVES = "lives.c"


def whole_samples(session, comm, *frames, cut_at_most=0):
    """Samples in that thread whose whole stack ends in those frames. No other has that leaf."""
    stacks = folded_stacks(session, "--no-inline")
    assert stacks.pop((comm, "[truncated]", frames[-1]), 0) <= cut_at_most
    ours = {stack: count for stack, count in stacks.items() if stack[-1] == frames[-1]}
    assert all(stack[0] == comm and stack[-len(frames) :] == frames for stack in ours), ours
    assert all("[truncated]" not in stack for stack in ours), ours
    return sum(ours.values())


def test_orphan_on_another_cpu_has_named_whole_stacks(workload, tmp_path):
    record_ahead(tmp_path, "sh", "-c", f"{workload(LIVES)} orphan 100 | cat")
    assert whole_samples(tmp_path, "lives", "main", "spin") > 70


@pytest.mark.parametrize(
    "mode, comm, caller",
    [
        ("await", "lives", "main"),
        ("main-exits", "worker", "worker"),
        ("main-exited", "worker", "worker"),
    ],
)
def test_attaching_gives_what_launching_does(mode, comm, caller, workload, tmp_path):
    with ready_process(workload(LIVES), mode, 100) as process:
        with recording(tmp_path, "-p", process.pid) as recorder:
            process.stdin.close()
            recorder.wait(60)
    assert whole_samples(tmp_path, comm, caller, "spin") > 70
    assert report_rows(tmp_path, "--by", "process")[0]["process"] == "lives"


def test_samples_split_at_an_exec(workload, tmp_path):
    second = shutil.copy(workload(LIVES, "-no-pie", "-DSPIN=after"), tmp_path / "second")
    first = workload(LIVES, "-no-pie", "-DSPIN=before")
    session = record_ahead(tmp_path / "session", first, "exec", 100, second, "spin", 200)
    assert whole_samples(session, "lives", "main", "before") == pytest.approx(100, rel=0.25)
    # Until the collector has run, BPF follows the first program's rules at the same addresses.
    after = whole_samples(session, "second", "main", "after", cut_at_most=20)
    assert after == pytest.approx(200, rel=0.25)
    assert len(report_rows(session, "--by", "pid")) == 1


def test_short_processes_are_named_and_what_is_not_covered_is_said(workload, tmp_path):
    program = workload(LIVES)
    record(tmp_path, program, "many", 0, 100, program, "spin", 5)
    assert whole_samples(tmp_path, "lives", "main", "spin") > 300
    many = [program, "many", 0, 500, program, "spin", 0.5]
    result = tally("record", "-d", tmp_path, "--per-thread", "-F", 99, *many)
    assert re.search(r"cover \d+% of", " ".join(result.stderr.split()))


def test_libraries_at_one_address_keep_their_own_samples(workload, tmp_path):
    names = "one", "two"
    libraries = [workload(LIVES, "-shared", "-fPIC", f"-DSPIN={name}") for name in names]
    pairs = [word for pair in zip(libraries, names) for word in pair] * 2
    addresses = tally("record", "-d", tmp_path, workload(LIVES), "libraries", 50, *pairs).stdout
    assert len(set(addresses.split())) == 1
    rows = {row["symbol"]: row for row in report_rows(tmp_path)}
    for name, library in zip(names, libraries):
        assert rows[name]["image"] == str(library)
        assert rows[name]["samples"] == pytest.approx(100, rel=0.3)


def test_each_build_at_one_path_keeps_its_names(workload, tmp_path):
    for name in "old", "new":
        shutil.copy(workload(LIVES, f"-DSPIN={name}"), tmp_path / name)
    script = "mv old p; ./p spin 100; mv new p; ./p spin 200; rm p"
    session = record_ahead(tmp_path / "session", "sh", "-c", script, cwd=tmp_path)
    assert whole_samples(session, "p", "main", "old") == pytest.approx(100, rel=0.25)
    assert whole_samples(session, "p", "main", "new") == pytest.approx(200, rel=0.25)


def test_build_written_over_another_lends_it_no_name(workload, tmp_path):
    old, new = (workload(LIVES, f"-DSPIN={name}") for name in ("old", "new"))
    script = f"cp {old} p; ./p spin 100; cp {new} p; ./p spin 200"
    session = record_ahead(tmp_path / "session", "sh", "-c", script, cwd=tmp_path)
    assert whole_samples(session, "p", "main", "new") == pytest.approx(200, rel=0.25)

    assert len([r for r in report_rows(session, "--by", "pid,symbol") if r["symbol"] == "new"]) == 1


def test_copied_build_id_changes_nobody_elses_names(workload, tmp_path):
    victim = workload(LIVES, "-DSPIN=honest")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", victim).stdout)[1]
    forged = workload(LIVES, "-O0", "-DSPIN=forged", f"-Wl,--build-id=0x{build_id}")
    record_ahead(tmp_path, "sh", "-c", f"{forged} spin 100; {victim} spin 200")
    assert whole_samples(tmp_path, "lives", "main", "forged") == pytest.approx(100, rel=0.25)
    assert whole_samples(tmp_path, "lives", "main", "honest") == pytest.approx(200, rel=0.25)


def test_reused_pid_is_two_processes(root, workload, tmp_path):
    old, new = (shutil.copy(workload(LIVES, f"-DSPIN={n}"), tmp_path / n) for n in ("old", "new"))
    # In a pid namespace of our own, this setting is ours alone.
    again = "echo 499 > /proc/sys/kernel/ns_last_pid"
    script = f"{again}; {old} spin 50; {again}; {new} spin 50; true"
    session = tmp_path / "session"
    run("unshare", "-pf", "--mount-proc", TALLY, "record", "-d", session, "sh", "-c", script)
    rows = report_rows(session, "--by", "pid,process,symbol")[:2]
    assert sorted((r["pid"], r["process"], r["symbol"]) for r in rows) == [
        (500, "new", "new"),
        (500, "old", "old"),
    ]


def test_many_threads_under_a_descriptor_limit_work_or_name_it(workload, tmp_path):
    with ready_process(workload(LIVES), "await", 100, 1500) as process:
        options = ["--per-thread", "-p", process.pid]
        command = [TALLY, "record", "-d", tmp_path, *options]
        assert "ulimit -n" in run("prlimit", "--nofile=1024", *command, status=125).stderr
        with recording(tmp_path, *options, prefix=["prlimit", "--nofile=1024:"]) as tool:
            process.stdin.close()
            tool.wait(60)
    assert whole_samples(tmp_path, "lives", "main", "spin") > 70


def test_cgroup_takes_those_there_before_those_that_join_and_no_others(cgroup, workload, tmp_path):
    programs = {name: workload(LIVES, f"-DSPIN={name}") for name in ("early", "joins", "outside")}
    with (
        ready_process(*cgroup.command(programs["early"], "await", 100)) as early,
        ready_process(programs["joins"], "await", 100, 1) as joins,
        recording(tmp_path, "--cgroup", cgroup.name),
    ):
        (cgroup.path / "cgroup.procs").write_text(str(joins.pid))
        for process in early, joins:
            process.stdin.close()
            process.wait()
        run(programs["outside"], "spin", 50)
    assert whole_samples(tmp_path, "lives", "main", "early") > 70
    assert whole_samples(tmp_path, "lives", "main", "joins") > 30
    assert "outside" not in {row["symbol"] for row in report_rows(tmp_path)}
    assert {row["cgroup"] for row in report_rows(tmp_path, "--by", "cgroup")} == {cgroup.name}


def test_chosen_cpu_knows_a_program_that_started_on_another(cgroup, workload, tmp_path):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs two CPUs")
    with recording(tmp_path, "--cgroup", cgroup.name, "--cpus", 0):
        start = f"taskset -c 1 {workload(LIVES)} await 100; true"
        with ready_process(*cgroup.command("taskset", "-c", 0, "sh", "-c", start)) as shell:
            run("taskset", "-pc", 0, run("pgrep", "-P", shell.pid).stdout.strip())
            shell.stdin.close()
            shell.wait()
    assert whole_samples(tmp_path, "lives", "main", "spin") > 70
    assert {row["cpu"] for row in report_rows(tmp_path, "--by", "cpu")} == {0}


def test_processes_outside_our_pid_namespace_lend_each_other_nothing(cgroup, workload, tmp_path):
    inside = ["unshare", "-pf", "--mount-proc", TALLY, "record", "-d", tmp_path]
    command = [*inside, "--cgroup", cgroup.name, "sh", "-c", "echo ready; cat"]
    with ready_process(*command) as recorder:
        run(*cgroup.command(workload(LIVES), "spin", 100))
        recorder.stdin.close()
        assert recorder.wait(60) == 0
    rows = report_rows(tmp_path, "--by", "comm,symbol")
    assert {row["comm"] for row in rows} == {"[outside]"}
    assert "spin" not in {row["symbol"] for row in rows}


def test_program_in_a_mount_namespace_that_is_gone_keeps_its_names(root, workload, tmp_path):
    inside = tmp_path / "inside"
    inside.mkdir()
    shutil.copy(workload(LIVES, "-DSPIN=decoy"), inside / "lives")
    script = f"mount -t tmpfs none {inside}; cp {workload(LIVES)} {inside}; {inside}/lives spin 200"
    session = record(tmp_path / "session", "unshare", "-m", "sh", "-ec", script)
    assert whole_samples(session, "lives", "main", "spin") > 150


def test_program_on_an_overlay_keeps_its_names(root, workload, tmp_path):
    for name in "lower", "other", "merged":
        (tmp_path / name).mkdir()
    shutil.copy(workload(LIVES), tmp_path / "lower")
    mount = "mount -t tmpfs none other && mount -t overlay none -o lowerdir=lower:other merged"
    if subprocess.run(["unshare", "-m", "sh", "-c", mount], cwd=tmp_path).returncode:
        pytest.skip("needs overlayfs")
    script = f"{mount}; merged/lives spin 200"
    session = record(tmp_path / "session", "unshare", "-m", "sh", "-c", script, cwd=tmp_path)
    assert whole_samples(session, "lives", "main", "spin") > 150


def test_program_truncated_under_the_recorder_does_no_harm(workload, tmp_path):
    program = shutil.copy(workload(LIVES), tmp_path)
    script = f"{program} spin 100; truncate -s 100 {program}"
    session = record(tmp_path / "session", "sh", "-c", script)
    assert report_rows(session, "--by", "image")[0]["image"] == os.fspath(program)


def test_children_of_a_shell_are_not_shown_as_those_of_its_last_command(workload, tmp_path):
    program = workload(LIVES)
    record(tmp_path, "bash", "-c", f"{program} spin 50; exec {program} spin 50")
    tree = tally("report", "-d", tmp_path, "--processes").stdout
    assert re.search(r"\d  bash, then lives\n.*\d  \W+lives\n", tree)


def test_a_script_that_is_never_sampled_has_its_name(workload, tmp_path):
    script = tmp_path / "nightly"
    script.write_text(f"#!/bin/bash\n{workload(LIVES)} spin 300\ntrue\n")
    script.chmod(0o755)
    session = record(tmp_path / "session", script, options=["-F", 20])
    tree = report_rows(session, "--processes", "--comm", "lives")
    assert [(row["comm"], row["process"]) for row in tree] == [
        ("nightly", "bash"),
        ("lives", "lives"),
    ]
