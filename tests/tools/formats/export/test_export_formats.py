"""pprof, callgrind and gmon, as the programs that they are for read them."""

import os
import re
import struct
from collections import Counter

import pytest
from harness import WORKLOADS, folded_stacks, record, report_rows, run, tally, tally_json

AWKWARD = "a b;main;f<int, 2>;(1) \x1b[31m\udcff 7\na b;[truncated];g 3\n"


@pytest.fixture(scope="module")
def session(workload, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "session"
    return record(path, workload("chain.c"), 0.5, 5, options=["-e", "cpu-clock,page-faults"])


@pytest.fixture
def awkward(tmp_path):
    tally("import", "-", "-d", tmp_path / "awkward", input=AWKWARD)
    return tmp_path / "awkward"


def export(session, format, directory, *options):
    path = directory / f"profile.{format}"
    tally("export", "-d", session, "--format", format, "-o", path, *options)
    return path


def by_symbol(session, field, *options):
    sums = Counter()
    for row in report_rows(session, "--by", "symbol", *options):
        sums[row["symbol"]] += row[field]
    return sums


def pprof(path, *options):
    return run("go", "tool", "pprof", "-symbolize=none", *options, path).stdout


def pprof_top(path, *options):
    """Each function's own value, and that with its callees."""
    text = pprof(path, "-top", "-nodefraction=0", "-nodecount=100000", *options)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.MULTILINE)
    return [+Counter({row[2]: int(row[column]) for row in rows}) for column in (0, 1)]


@pytest.mark.heavy
@pytest.mark.parametrize(
    "index, event, field",
    [
        ("samples", "cpu-clock", "samples"),
        ("cpu", "cpu-clock", "value"),
        ("page-faults-samples", "page-faults", "samples"),
        ("page-faults", "page-faults", "value"),
    ],
)
def test_pprof_has_our_totals(index, event, field, session, tmp_path):
    path = export(session, "pprof", tmp_path)
    unit = ["-unit=ns"] if index == "cpu" else []
    own, _ = pprof_top(path, f"-sample_index={index}", "-noinlines", *unit)
    assert own == by_symbol(session, field, "--event", event)


@pytest.mark.heavy
def test_pprof_has_our_stacks_with_inlined_calls(session, tmp_path):
    text = pprof(export(session, "pprof", tmp_path), "-traces", "-sample_index=samples")
    stacks = Counter()
    for block in re.split(r"-+\+-+\n", text)[1:-1]:
        lines = [line for line in block.splitlines() if not re.match(r" *\w+:  ", line)]
        frames = [line[13:].replace(" (inline)", "_[i]") for line in reversed(lines)]
        stacks["chain", *frames] += int(lines[0][:13])
    expected = Counter()
    for stack, count in folded_stacks(session).items():
        expected["chain", *(frame.replace("_[k]", "") for frame in stack[1:])] += count
    assert +stacks == expected
    assert any(frame.endswith("_[i]") for stack in stacks for frame in stack)


@pytest.mark.heavy
def test_pprof_has_mappings_lines_and_labels(session, workload, tmp_path):
    path = export(session, "pprof", tmp_path)
    program = workload("chain.c")
    build = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    assert f"File: chain\nBuild ID: {build}\n" in pprof(path, "-top")

    own, _ = pprof_top(path, "-lines", "-sample_index=samples")
    top = report_rows(session, "--by", "line", "--event", "cpu-clock")[0]
    assert own[f"burn {top['file']}:{top['line']}"] == top["samples"]
    address = re.search(r"0x(\w+) M=\d+ burn \S+chain.c:(\d+) s=11", pprof(path, "-raw"))
    assert f"chain.c:{address[2]}" in run("addr2line", "-e", program, address[1]).stdout

    pid = report_rows(session, "--by", "pid")[0]["pid"]
    tags = pprof(path, "-tags")
    assert all(f"): {value}\n" in tags for value in ("chain", program, pid))


@pytest.mark.heavy
def test_pprof_keeps_awkward_names_whole(awkward, tmp_path):
    own, total = pprof_top(export(awkward, "pprof", tmp_path))
    assert own == {"(1) \\x1b[31m\\xff": 7, "g": 3}
    assert total["[truncated]"] == 3


@pytest.mark.heavy
def test_go_optimises_by_our_profile(conda_program, tmp_path):
    go, source = conda_program("go"), WORKLOADS / "hot_call.go"
    environment = {**os.environ, "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GOFLAGS": ""}
    run(go, "build", "-o", tmp_path / "program", source, env=environment)
    profile = export(record(tmp_path / "session", tmp_path / "program"), "pprof", tmp_path)

    compile = [go, "tool", "compile", "-p", "main", "-m", "-o", tmp_path / "main.o"]
    assert "inlining call to mix" not in run(*compile, source, env=environment).stdout
    guided = run(*compile, f"-pgoprofile={profile}", source, env=environment)
    assert "inlining call to mix" in guided.stdout


def annotated(path, event, *options):
    options = ["--threshold=100", "--auto=no", "--show-percs=no", f"--show={event}", *options]
    result = run("callgrind_annotate", *options, f"--sort={event}", path, cwd=path.parent)
    assert result.stderr == ""
    sums = Counter()
    for cost, name in re.findall(r"^ *([\d,]+)  (?:\S*?:)?(.*?)(?: \[.*\])?$", result.stdout, re.M):
        sums[name] += int(cost.replace(",", ""))
    return +sums


@pytest.mark.heavy
@pytest.mark.parametrize(
    "column, event, field",
    [
        ("cpu_clock_ns", "cpu-clock", "value"),
        ("cpu_clock_samples", "cpu-clock", "samples"),
        ("page_faults", "page-faults", "value"),
    ],
)
def test_callgrind_has_our_totals(column, event, field, session, tmp_path):
    ours = by_symbol(session, field, "--event", event)
    theirs = annotated(export(session, "callgrind", tmp_path), column)
    assert theirs.pop("PROGRAM TOTALS") == sum(ours.values())
    assert theirs == ours


@pytest.mark.heavy
def test_callgrind_counts_recursion_once(session, tmp_path):
    path = export(session, "callgrind", tmp_path)
    theirs = annotated(path, "cpu_clock_samples", "--inclusive=yes")
    stacks = folded_stacks(session)
    for name in "main", "descend", "sort_keys", "compare", "burn":
        assert theirs[name] == sum(count for stack, count in stacks.items() if name in stack)


@pytest.mark.heavy
def test_callgrind_keeps_awkward_names_whole(awkward, tmp_path):
    theirs = annotated(export(awkward, "callgrind", tmp_path), "samples", "--inclusive=yes")
    assert (theirs["(1) \\x1b[31m\\xff"], theirs["main"], theirs["[truncated]"]) == (7, 7, 3)


def gprof_flat(program, path):
    """Each function's own seconds, or samples, to two decimals."""
    text = run("gprof", "-b", "-p", program, path).stdout
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\S+)$", text, re.MULTILINE)
    return +Counter({name: float(own) for own, name in rows})


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-m32"], ["-Os"]], ids=str)
def test_gprof_has_our_totals(flags, workload, tmp_path):
    if "-m32" in flags and os.uname().machine != "x86_64":
        pytest.skip("needs an x86 machine")
    program = workload("split.c", *flags)
    session = record(tmp_path / "session", program, 0.3, options=["-F", 100])
    theirs = gprof_flat(program, export(session, "gmon", tmp_path))
    ours = by_symbol(session, "samples", "--image", "split")
    for name in "sixty", "thirty", "ten":
        assert round(theirs[name] * 100) == ours[name]
    assert ours["sixty"] > 0


def test_gprof_gets_counts_beyond_16_bits(example, tmp_path):
    samples = next((example / "flat").rglob("split/CPU_CLK*"))
    data = bytearray(samples.read_bytes())
    data[128:132] = struct.pack("<I", 200000)
    samples.write_bytes(data)
    session = tmp_path / "session"
    tally("import", example / "flat", "-d", session, "--symbol-path", example)

    theirs = gprof_flat(example / "split", export(session, "gmon", tmp_path))
    assert theirs == by_symbol(session, "samples", "--image", "split")
    assert max(theirs.values()) > 200000


def test_gprof_gets_callers(workload, tmp_path):
    program = workload("split.c")
    session = record(tmp_path / "one", program, 0.3, options=["-F", 100])
    graph = run("gprof", "-b", "-q", program, export(session, "gmon", tmp_path)).stdout
    assert re.search(r"/\d+ +main \[\d+\]\n\[\d+\].* sixty", graph)


def test_gmon_needs_a_binary(awkward):
    told = tally("export", "-d", awkward, "--format", "gmon", "-o", awkward / "out", status=1)
    assert "program or library" in told.stderr
    assert tally_json("info", "-d", awkward)["samples"] == 10
    assert not (awkward / "out").exists()


def test_folded_stacks_can_be_weighed_by_their_periods(tmp_path):
    options = ["-e", "page-faults", "-F", "999"]
    record(tmp_path, "python3", "-c", "[[n] for n in range(500000)]", options=options)
    counted = tally("export", "-d", tmp_path, "--format", "folded")
    assert "--weigh" in counted.stderr
    faults = sum(row["value"] for row in report_rows(tmp_path))
    assert sum(folded_stacks(tmp_path, "--weigh").values()) == faults
    assert sum(folded_stacks(tmp_path).values()) < faults
