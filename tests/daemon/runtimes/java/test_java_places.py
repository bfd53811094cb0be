"""JVMs that are already running, blocked, in a container or of an unknown release."""

import shutil
import subprocess

import pytest
from daemon.runtimes.java.javas import find_java
from daemon.runtimes.java.judging import judge_calls
from daemon.runtimes.stored_stacks import frames_in, stored_stacks
from guest.cross import HOST
from guest.packages import cached, own_release, private_apt
from harness import folded_stacks, record, report_rows, tally
from own_daemon import wait_for

pytestmark = pytest.mark.heavy


def seconds_waiting_in(session, method):
    stacks = stored_stacks(session, "weight")
    waiting = [s for s in stacks if s.event == "off-cpu" and frames_in("[java]", s)]
    return sum(stacks[s] for s in waiting if frames_in("[java]", s)[-1].name == method) / 1e9


def test_blocked_stack_shows_the_method_that_waits_for_a_monitor(java, classes, bpf, tmp_path):
    session, _ = bpf.record(tmp_path, java, "-cp", classes, "Locked", 500, options=["--off-cpu"])
    assert seconds_waiting_in(session, "Locked.lookUp") > 0.45


def test_so_does_one_that_was_blocked_before_the_daemon_started(classes, bpf, daemon, cgroup):
    command = "java", "-cp", classes, "Locked", 600_000
    assert cgroup.start(*command, stdout=subprocess.PIPE).stdout.readline() == b"held\n"
    daemon.start("--off-cpu")
    wait_for(lambda: daemon.flush() and seconds_waiting_in(daemon.directory, "Locked.lookUp"), 30)


def test_running_jvm_in_a_container_is_named(classes, bpf, daemon, cgroup):
    container = "unshare", "--pid", "--fork", "--mount", "--mount-proc"
    java = ("java", "-XX:CompileCommand=dontinline,Calls*::*", "-cp", classes, "Calls", 10**12)
    cgroup.start(*container, *java, stdout=subprocess.PIPE)
    wait_for(lambda: cgroup.cpu_seconds() > 0.7)
    daemon.start("-F", 999)
    wait_for(lambda: folded_stacks(daemon.directory, "--focus", "Calls.round").total() > 300)
    assert judge_calls(stored_stacks(daemon.directory)) > 0.95
    assert report_rows(daemon.directory)[0]["image"] == "[java]"


def test_unknown_release_gets_native_frames_and_a_note(classes, bpf, tmp_path):
    home = shutil.copytree(
        find_java("25").resolve().parent.parent,
        tmp_path / "java",
        symlinks=True,
        ignore=shutil.ignore_patterns("jmods", "src.zip", "*.jsa"),
    )
    library = home / "lib/server/libjvm.so"
    library.write_bytes(library.read_bytes().replace(b"\x0025.0.", b"\x0099.0."))
    session = record(tmp_path / "session", home / "bin/java", "-cp", classes, "Calls", 5_000_000)
    assert not any(frames_in("[java]", stack) for stack in stored_stacks(session))
    assert tally("info", "-d", session).stdout.count("Java 99 has native frames only") == 1


@pytest.fixture
def arm64_java(arm64_guest):
    """Debian's own for arm64, with only what it takes to start."""
    name = find_java("debian").parent.parent.name.split("-")[1]
    packages = [f"openjdk-{name}-jre-headless", "libstdc++6"]

    def fill(root):
        with private_apt("arm64", own_release()) as apt:
            apt.unpack(packages, root)

    root, home = cached("java-arm64", packages, fill), arm64_guest.shared / "java"
    shutil.copytree(root / f"usr/lib/jvm/java-{name}-openjdk-arm64", home, symlinks=True)
    (home / "lib/jvm.cfg").unlink()
    (home / "lib/jvm.cfg").write_text("-server KNOWN\n")
    shutil.copy(root / f"usr/lib/{HOST}/libstdc++.so.6", home / "lib")
    return f"env LD_LIBRARY_PATH={home}/lib {home}/bin/java -Xshare:off"


def test_arm64(arm64_guest, arm64_java, classes):
    shutil.copytree(classes, arm64_guest.shared / "classes")
    options = "-XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Calls*::*"
    options += " -XX:CompileCommand=dontinline,Calls*::* -XX:CompileCommand=exclude,Calls::add"
    java = f"{arm64_java} {options} -cp $SHARED/classes Calls 400000"
    arm64_guest.run(
        f"tally record -d java --unwinder bpf -F 499 -- {java}; cp -r java $SHARED/calls"
    )
    assert judge_calls(stored_stacks(arm64_guest.shared / "calls")) > 0.95
