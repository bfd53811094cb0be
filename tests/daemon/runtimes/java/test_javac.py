"""A real program, beside Java Flight Recorder in the same run."""

import pytest
from daemon.runtimes.java.javas import write_sources
from daemon.runtimes.java.judging import java_frames
from daemon.runtimes.stored_stacks import stored_stacks
from harness import run

COMPILER = "com.sun.tools.javac."
PHASES = "main.JavaCompiler.attribute comp.Resolve.rawInstantiate comp.Infer.instantiateMethod"
PHASES += " main.JavaCompiler.parseFiles main.JavaCompiler.desugar main.JavaCompiler.generate"


def share(stacks, method):
    compiling = [stack for stack in stacks if f"{COMPILER}main.JavaCompiler.compile" in stack]
    assert len(compiling) > 300
    return sum(COMPILER + method in stack for stack in compiling) / len(compiling)


@pytest.mark.heavy
def test_shares_agree_with_flight_recorder(bpf, tmp_path):
    flight = tmp_path / "flight.jfr"
    options = [f"-J-XX:StartFlightRecording:jdk.ExecutionSample#period=2ms,filename={flight}"]
    options += ["-J-XX:FlightRecorderOptions:stackdepth=2048", "-J-XX:TieredStopAtLevel=1"]
    session, _ = bpf.record(tmp_path, "javac", *options, *write_sources(tmp_path, 12))

    printed = run("jfr", "print", "--events", "ExecutionSample", "--stack-depth", 2048, flight)
    events = printed.stdout.split("jdk.ExecutionSample")
    theirs = [{line.split("(")[0].strip() for line in event.splitlines()} for event in events]
    # It samples a thread only while that runs Java, and not the JVM's own code.
    ours = [
        {frame.name for frame in java_frames(stack)}
        for stack in stored_stacks(session).elements()
        if stack.frames and stack.frames[-1].image == "[java]"
    ]
    for method in PHASES.split():
        assert share(ours, method) == pytest.approx(share(theirs, method), abs=0.08), method
