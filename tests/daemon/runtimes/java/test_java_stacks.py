"""Java's frames on every long-term release, against what the JVM itself says."""

import pytest
from daemon.runtimes.java.javas import find_java
from daemon.runtimes.java.judging import java_frames, judge_calls, judge_churn, judge_shapes
from daemon.runtimes.stored_stacks import is_in_order, names_of, stored_facts, stored_stacks

pytestmark = pytest.mark.heavy

SHOW_ALL = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames", "-Xss8m"]
QUIET = "-XX:CompileCommand=quiet"
COMPILE_SHAPES = ["-Xcomp", QUIET, "-XX:CompileCommand=compileonly,shop.*::*"]
COMPILE_SHAPES += ["-XX:CompileCommand=dontinline,shop.Shapes::spin"]
MODES = {
    "interpreted": ["-Xint", "-Drounds=1000"],
    "C1": [*COMPILE_SHAPES, "-XX:TieredStopAtLevel=1"],
    "C2": [*COMPILE_SHAPES, "-XX:-TieredCompilation"],
}


def record_shapes(way, directory, java, classes, mode):
    command = (
        java,
        *SHOW_ALL,
        *MODES[mode],
        "-cp",
        classes,
        "shop.Shapes",
        classes / "through_c.so",
    )
    return way.record(directory, *command, options=["-F", 2000])


@pytest.mark.parametrize("mode", MODES)
def test_stacks_are_the_jvms_own_traces(java, classes, bpf, tmp_path, mode):
    session, output = record_shapes(bpf, tmp_path, java, classes, mode)
    stacks = stored_stacks(session)
    seen = judge_shapes(stacks, output)
    assert seen["three"] / (seen["three"] + seen["one"]) == pytest.approx(0.75, abs=0.07)

    both_ways = ["JavaMain|^$", "main", "Shapes.throughC", "Java_shop", "call_back", "calledByC"]
    assert any(is_in_order(both_ways, names_of(stack)) for stack in stacks)
    spinning = [stack for stack in stacks if "shop.Shapes.spin" in names_of(stack)]
    whole = sum(stacks[stack] for stack in spinning if not stack.cut)
    assert whole > 0.99 * sum(stacks[stack] for stack in spinning)


@pytest.mark.user_sampling
def test_an_ordinary_user_gets_the_same_stacks(classes, unprivileged, tmp_path):
    session, output = record_shapes(unprivileged, tmp_path, find_java("debian"), classes, "C2")
    judge_shapes(stored_stacks(session), output)


@pytest.mark.parametrize(
    "options, rounds",
    [
        (["-Xint"], 700_000),
        ([QUIET, "-XX:CompileCommand=dontinline,Calls*::*"], 8_000_000),
        ([QUIET, "-XX:CompileCommand=exclude,Calls$*::take"], 2_000_000),
    ],
    ids=["interpreted", "compiled", "in turn"],
)
def test_no_caller_is_skipped_in_half_made_frames(java, classes, bpf, tmp_path, options, rounds):
    command = java, *options, "-cp", classes, "Calls", rounds
    session, _ = bpf.record(tmp_path, *command, options=["-F", 4000])
    assert judge_calls(stored_stacks(session)) > 0.95


@pytest.mark.parametrize("compiled", ["Churn::spin", "Made*::run"])
def test_classes_in_reused_memory_keep_their_own_names(java, classes, bpf, tmp_path, compiled):
    options = ["-Xcomp", QUIET, "-XX:+UseSerialGC", "-XX:CompileCommand=compileonly,Churn::spin"]
    options += [f"-XX:CompileCommand=compileonly,{compiled}", "-XX:-TieredCompilation"]
    command = java, *options, "-cp", classes, "Churn", classes / "Made00000.class", 200
    session, _ = bpf.record(tmp_path, *command, options=["-F", 2000])
    assert judge_churn(stored_stacks(session)) > 150


@pytest.mark.parametrize("version", ["21", "25"])
def test_virtual_thread_is_marked_when_outer_frames_are_missing(classes, bpf, tmp_path, version):
    session, _ = bpf.record(tmp_path, find_java(version), "-cp", classes, "Virtual")
    callers = {}
    for stack in stored_stacks(session):
        names = [frame.name for frame in java_frames(stack)]
        if names[-1:] == ["Virtual.spin"] and len(names) > 1:
            assert stack.cut or "Virtual.lambda$main$0" in names
            callers[names[-2]] = stack.cut
    assert callers == {"Virtual.fresh": 0, "Virtual.resumed": 24}


def test_threads_of_the_jvm_itself_keep_their_native_stacks(classes, bpf, tmp_path):
    command = "java", "-cp", classes, "Churn", classes / "Made00000.class", 100
    session, _ = bpf.record(tmp_path, *command)
    for function in "CompileBroker", "VMThread":
        own = [s for s in stored_stacks(session) if any(function in name for name in names_of(s))]
        assert any(not stack.cut and not java_frames(stack) for stack in own)
    assert int(stored_facts(session)["runtime-stacks"]) > 50
