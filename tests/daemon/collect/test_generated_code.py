"""Code that a process generates is named from its perf map or its jitdump."""

import os
import pwd
from pathlib import Path

import pytest
from harness import folded_stacks, record, report_rows, run, tally
from symbols import PROGRAMS

FIBONACCI = """
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function outer() { while (process.cpuUsage().user < 7e5) fib(22); }
outer();
"""
PYTHON_LOOP = """
import os, time
def busy():
    while time.process_time() < 0.3:
        for i in range(10000): i * i
busy()
print(os.getpid())
"""


@pytest.fixture
def jit(workload):
    return workload(PROGRAMS / "jit.c", "-D_GNU_SOURCE")


def record_jit(directory, *command, options=()):
    """Removes the file of names afterwards: the session must hold them."""
    session = directory / "session"
    result = tally("record", "-d", session, *options, "--", *command, cwd=directory)
    (directory / result.stdout.strip()).unlink()
    return session


def names_under(session, caller):
    """Samples by the name of the generated code that CALLER runs."""
    names = {}
    for stack, count in folded_stacks(session, "--image", "*jit]").items():
        if caller in stack:
            assert stack[1] == "_start"
            name = stack[stack.index(caller) + 1]
            name = "?" if name.startswith("[jit]+") else name
            names[name] = names.get(name, 0) + count
    return names


def everything_said(*arguments):
    result = tally(*arguments)
    return result.stdout + result.stderr


def test_jitdump_gives_each_sample_the_name_valid_at_its_time(jit, tmp_path):
    session = record_jit(tmp_path, jit, "dump")
    assert set(names_under(session, "run_first")) == {"first"}
    assert set(names_under(session, "run_second")) == {"second"}


def test_jitdump_that_is_flushed_only_at_exit_gives_no_wrong_name(jit, tmp_path):
    session = record_jit(tmp_path, jit, "buffered-dump")
    for name in "first", "second":
        assert set(names_under(session, f"run_{name}")) - {"?"} == {name}


def test_code_that_a_jitdump_does_not_list_shows_at_its_own_address(jit, tmp_path):
    session = record_jit(tmp_path, jit, "empty-dump")
    names = {row["symbol"] for row in report_rows(session, "--image", "*jit]")}
    addresses = {int(name.removeprefix("[jit]+"), 16) for name in names}
    assert max(addresses) < 1 << 48 and max(addresses) - min(addresses) < 64


@pytest.mark.parametrize("mode", ["map", "memfd"])
def test_perf_map_gives_the_newest_name(jit, tmp_path, mode):
    session = record_jit(tmp_path, jit, mode)
    assert set(names_under(session, "run_second")) == {"second"}
    assert report_rows(session)[0]["image"] == "[jit]"


def test_two_processes_with_code_at_one_address_keep_their_own_names(jit, tmp_path):
    other = tmp_path / "other"
    other.write_bytes(jit.read_bytes().replace(b"\0second\0", b"\0zweite\0"))
    other.chmod(0o755)
    script = f"setarch -R {jit} dump; setarch -R {other} dump"
    session = record(tmp_path / "session", "sh", "-c", script, cwd=tmp_path)
    rows = report_rows(session, "--by", "comm,symbol", "--image", "*jit]")
    assert {(row["comm"], row["symbol"]) for row in rows} == {
        ("jit", "first"),
        ("jit", "second"),
        ("other", "first"),
        ("other", "zweite"),
    }


@pytest.mark.parametrize("fault", ["owner", "age", "link", None])
def test_only_a_map_of_that_very_process_is_believed(root, jit, tmp_path, fault):
    """The process writes no names, and this map covers wherever its code may be."""
    spoil = {
        "owner": f"chown {pwd.getpwnam('nobody').pw_uid} $map",
        "age": "touch -d yesterday $map",
        "link": "mv $map real && ln -s $PWD/real $map",
        None: "true",
    }[fault]
    script = f"""
        map=/tmp/perf-$$.map; echo $map
        for page in $(seq $((0x7ffff0)) $((0x7fffff))); do
            printf '%x000000 1000000 planted\\n' $page
        done >$map
        {spoil}
        exec setarch -R {jit} silent >/dev/null"""
    session = record_jit(tmp_path, "sh", "-c", script)
    assert set(names_under(session, "run_second")) == {"?" if fault else "planted"}
    assert ("perf map" in everything_said("report", "-d", session)) == bool(fault)


def share_reaching(stacks, name, entries):
    """The share of the samples with NAME in them, all of which must come from one of ENTRIES."""
    inside = {stack: n for stack, n in stacks.items() if any(name in f for f in stack)}
    whole = sum(n for stack, n in inside.items() if stack[1].strip("_") in entries)
    assert whole > 0.95 * sum(inside.values())
    return whole / stacks.total()


@pytest.mark.heavy
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node_in_its_own_namespaces_is_named_after_it_exits(root, tmp_path, flag):
    script = f"mount -t tmpfs none /tmp && cd /tmp && exec node {flag} "
    script += '--interpreted-frames-native-stack -e "$0"'
    unshare = ["unshare", "--pid", "--mount", "--fork", "sh", "-c", script, FIBONACCI]
    session = record(tmp_path / "session", *unshare)
    stacks = folded_stacks(session)
    assert share_reaching(stacks, "JS:outer", {"start"}) > 0.4
    rows = [row for row in report_rows(session) if "fib" in row["symbol"]]
    assert [(row["image"], row["symbol"].split()[0]) for row in rows] == [("[jit]", "JS:fib")]


@pytest.mark.heavy
def test_node_needs_no_flag(tmp_path):
    session = record(tmp_path / "session", "node", "-e", FIBONACCI)
    assert "--perf-basic-prof" not in everything_said("report", "-d", session)
    assert any("outer" in stack and "fib" in stack for stack in folded_stacks(session))


@pytest.mark.heavy
@pytest.mark.parametrize("way", ["jcmd", "at exit"])
def test_java_is_named_by_a_map_that_comes_last(tmp_path, way):
    run("javac", "-d", tmp_path, PROGRAMS / "Spin.java")
    java = ["java", "-XX:+PreserveFramePointer", "-XX:CompileCommand=quiet"]
    java += ["-XX:CompileCommand=dontinline,Spin::spin", "-cp", tmp_path]
    at_exit = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Spin"]
    java += ["Spin", "jcmd"] if way == "jcmd" else at_exit
    session = tmp_path / "session"
    pid = tally("record", "-d", session, "--flush-interval", "1s", *java).stdout.split()[0]
    Path(f"/tmp/perf-{pid}.map").unlink()
    stacks = folded_stacks(session, "--pid", pid)
    assert share_reaching(stacks, "Spin.spin", {"clone", "clone3", "thread_start"}) > 0.4


@pytest.mark.heavy
def test_python_needs_no_flag_and_keeps_the_names_of_its_perf_map(conda_program, tmp_path):
    python = conda_program("python3.12")
    plain = record(tmp_path / "plain", python, "-c", PYTHON_LOOP)
    assert "-X perf" not in everything_said("report", "-d", plain)
    assert any("busy" in stack for stack in folded_stacks(plain))

    session = tmp_path / "named"
    pid = tally("record", "-d", session, python, "-X", "perf", "-c", PYTHON_LOOP).stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    stacks = folded_stacks(session)
    named = sum(n for stack, n in stacks.items() if any("py::busy" in f for f in stack))
    assert named > 0.7 * stacks.total()
    assert not any("busy" in stack for stack in stacks)
