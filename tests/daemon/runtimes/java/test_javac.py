"""A real program, beside Java Flight Recorder in the same run."""

import re
from datetime import datetime
from itertools import pairwise

import pytest
from daemon.runtimes.java.javas import write_sources
from daemon.runtimes.java.judging import java_frames
from daemon.runtimes.stored_stacks import stored_stacks
from harness import run

COMPILER = "com.sun.tools.javac.main.JavaCompiler."
PHASES = "parseFiles", "attribute", "desugar", "generate"


def share(weighed, phase):
    compiling = [(weight, names) for weight, names in weighed if COMPILER + "compile" in names]
    assert len(compiling) > 300
    inside = sum(weight for weight, names in compiling if COMPILER + phase in names)
    return inside / sum(weight for weight, _ in compiling)


def read_flight(path):
    """
    It gives up on most samples, more often in some phases than in others. So each sample stands for
    the time since the one before, which suits phases, and not functions that return soon.
    """
    printed = run("jfr", "print", "--events", "ExecutionSample", "--stack-depth", 2048, path).stdout
    samples = []
    for event in printed.split("jdk.ExecutionSample")[1:]:
        time = datetime.strptime(re.search(r"startTime = (\S+)", event)[1], "%H:%M:%S.%f")
        samples.append((time, {line.split("(")[0].strip() for line in event.splitlines()}))
    samples = sorted((s for s in samples if COMPILER + "compile" in s[1]), key=lambda s: s[0])
    return [((b - a).total_seconds(), names) for (a, _), (b, names) in pairwise(samples)]


@pytest.mark.heavy
def test_shares_agree_with_flight_recorder(bpf, tmp_path):
    flight = tmp_path / "flight.jfr"
    options = [f"-J-XX:StartFlightRecording:jdk.ExecutionSample#period=1ms,filename={flight}"]
    options += ["-J-XX:FlightRecorderOptions:stackdepth=2048", "-J-XX:TieredStopAtLevel=1"]
    # It samples by the wall clock, so whatever else runs would count in its shares alone.
    session, _ = bpf.ahead().record(tmp_path, "javac", *options, *write_sources(tmp_path, 24))

    stacks, theirs = stored_stacks(session), read_flight(flight)
    ours = [(n, {frame.name for frame in java_frames(stack)}) for stack, n in stacks.items()]
    for phase in PHASES:
        assert share(ours, phase) == pytest.approx(share(theirs, phase), abs=0.08), phase
