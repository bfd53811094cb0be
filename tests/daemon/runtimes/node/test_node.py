"""JavaScript's frames on each long-term release of Node, against what V8 itself says."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from daemon.runtimes.judging import judge_churn
from daemon.runtimes.node.nodes import (
    PROGRAMS,
    VERSIONS,
    debian_command,
    debian_files,
    find_node,
    typescript_command,
)
from daemon.runtimes.stored_stacks import (
    frames_in,
    names_of,
    readable,
    stored_facts,
    stored_stacks,
    sums_by_names,
)
from daemon.runtimes.ways import Way
from harness import tally

JS = "[js]"
SHAPES = "split methods callback generators promises größe_計算 deep".split()


@pytest.fixture(params=[pytest.param(version, marks=pytest.mark.heavy) for version in VERSIONS])
def node(request):
    return find_node(request.param)


def comparable(name, file, first_line):
    """V8 works out the names of Node's own functions in more ways for a stack trace."""
    return ("", file, first_line) if file.startswith("node:") else (name, file, first_line)


def judge_shapes(stacks, output):
    told = {tuple(comparable(*f) for f in json.loads(line)) for line in output.splitlines()}
    found = Counter()
    for stack, count in readable(JS, stacks).items():
        frames = [comparable(f.name, f.file, f.first_line) for f in frames_in(JS, stack)]
        names = [name for name, _, _ in frames]
        if "spin" in names:
            found[tuple(frames[: names.index("spin")])] += count
    # The lines of a long script take a few samples to count.
    unlined = {stack for stack in found if any(file and not line for _, file, line in stack)}
    assert set(found) - unlined == told
    assert sum(found[stack] for stack in unlined) < 0.05 * found.total()
    return found


def test_stacks_are_the_stack_traces_and_keep_their_shares(node, bpf, tmp_path):
    session, output = bpf.record(tmp_path, node, PROGRAMS / "shapes.cjs", 0.08, *SHAPES)
    found = judge_shapes(stored_stacks(session), output)
    assert max(map(len, found)) > 990
    three, one = (sum(n for s, n in found.items() if s[-1][0] == f) for f in ("three", "one"))
    assert three / (three + one) == pytest.approx(0.75, abs=0.07)


@pytest.mark.heavy
@pytest.mark.user_sampling
def test_without_privilege(unprivileged, tmp_path):
    command = find_node("24"), PROGRAMS / "shapes.cjs", 0.3, "callback", "generators"
    session, output = unprivileged.record(tmp_path, *command)
    judge_shapes(stored_stacks(session), output)


def test_inlined_functions_have_their_shares_and_lines(node, bpf, tmp_path):
    options = ["--no-maglev"] * (node == find_node("24"))  # Its code says nothing of positions.
    stacks = stored_stacks(
        bpf.record(tmp_path, node, *options, PROGRAMS / "inlined.cjs", 4).session
    )
    places = Counter()
    for stack, count in stacks.items():
        frames = frames_in(JS, stack)
        if "main" in [frame.name for frame in frames]:
            places[tuple((frame.name, frame.line) for frame in frames[-2:])] += count
    heavy, light = places[("both", 13), ("heavy", 5)], places[("both", 13), ("light", 9)]
    assert heavy + light > 0.8 * places.total()
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.06)


@pytest.mark.parametrize("tier", ["--no-opt --no-sparkplug", "--no-opt --always-sparkplug", ""])
def test_leaf_without_a_frame_keeps_its_caller(node, tier, bpf, tmp_path):
    options = *tier.split(), "--no-turbo-inlining", "--max-inlined-bytecode-size=0"
    session, _ = bpf.record(tmp_path, node, *options, PROGRAMS / "leaves.cjs", 0.3)
    names = sums_by_names(JS, stored_stacks(session))
    inside = Counter({stack: count for stack, count in names.items() if "main" in stack})
    assert sum(n for stack, n in inside.items() if "look_up" in stack) > 0.9 * inside.total()
    assert {stack[-3:] for stack in inside if "tiny" in stack} == {("main", "look_up", "tiny")}


def judge_lines(stacks, output):
    """Gives the share of the samples in spin() that have a line there."""
    told = {tuple(map(tuple, json.loads(line))) for line in output.splitlines()}
    found, own_lines = Counter(), Counter()
    for stack, count in readable(JS, stacks).items():
        frames = [(f.name, f.line) for f in frames_in(JS, stack) if f.file.endswith("lines.cjs")]
        if frames and frames[-1][0] == "spin":
            found[tuple(frames[:-1])] += count
            own_lines[frames[-1][1]] += count
    unlined = {stack for stack in found if not all(line for _, line in stack)}
    assert set(found) - unlined == told
    assert sum(found[stack] for stack in unlined) < 0.05 * found.total()
    assert set(own_lines) <= {0, *range(15, 21)}
    return 1 - own_lines[0] / own_lines.total()


TIERS = {
    "interpreter": "--max-opt=0",
    "baseline": "--max-opt=1 --always-sparkplug",
    "maglev": "--max-opt=2 --maglev",
}


@pytest.mark.parametrize("tier", TIERS)
def test_lines_and_inlined_callers_are_those_of_the_stack_traces(node, tier, bpf, tmp_path):
    options = TIERS[tier].split()
    if node == find_node("18"):
        options = ["--no-opt", "--always-sparkplug" if tier == "baseline" else "--no-sparkplug"]
    if tier == "maglev" and node not in (find_node("24"), find_node("26")):
        options = []
    command = node, "--allow-natives-syntax", *options, PROGRAMS / "lines.cjs", 0.4
    session, output = bpf.record(tmp_path, *command)
    assert judge_lines(stored_stacks(session), output) > 0.4


def test_functions_that_are_moved_and_freed_keep_their_own_names(node, bpf, tmp_path):
    command = node, "--max-semi-space-size=1", "--stress-compaction", PROGRAMS / "churn.cjs", 0.7
    session, _ = bpf.record(tmp_path, *command, options=["-F", 2999])
    assert judge_churn(JS, stored_stacks(session)) > 100


def inclusive_shares(sums):
    """Among the stacks inside the compiler."""
    inside = {stack: n for stack, n in sums.items() if "executeCommandLine" in stack}
    names = "createProgram", "parseSourceFile", "bindSourceFile", "checkSourceFile", "scan"
    return {f: sum(n for s, n in inside.items() if f in s) / sum(inside.values()) for f in names}


def read_cpu_profile(path):
    profile, sums = json.loads(path.read_text()), Counter()
    stacks = {profile["nodes"][0]["id"]: ()}
    for entry in profile["nodes"]:
        stacks[entry["id"]] += (entry["callFrame"]["functionName"],)
        stacks.update({child: stacks[entry["id"]] for child in entry.get("children", [])})
    # Its samples are not evenly spaced, so each stands for the time since the one before.
    for sample, microseconds in zip(profile["samples"], profile["timeDeltas"]):
        sums[stacks[sample]] += microseconds
    return sums


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["22", "24"])
def test_shares_in_typescript_agree_with_nodes_own_profiler(version, bpf, tmp_path):
    options = "--cpu-prof", f"--cpu-prof-dir={tmp_path}", "--cpu-prof-name=own"
    ours, theirs, counts = Counter(), Counter(), Counter()
    command = typescript_command(version, *options)
    # V8 samples by the wall clock, so the waits behind its own compiler threads must count for us.
    for _ in range(3):
        session, _ = bpf.ahead().record(tmp_path, *command, options=["--off-cpu"])
        shutil.rmtree(session / "previous", ignore_errors=True)
        ours += sums_by_names(JS, stored_stacks(session, "weight"))
        theirs += read_cpu_profile(tmp_path / "own")
        facts = stored_facts(session)
        counts += {name: int(facts[name]) for name in ("runtime-missed", "runtime-stacks")}
    assert inclusive_shares(ours) == pytest.approx(inclusive_shares(theirs), abs=0.08)
    assert counts["runtime-missed"] < 0.1 * counts["runtime-stacks"]


def test_unknown_version_gets_native_frames_and_one_note(bpf, workload, tmp_path):
    session, _ = bpf.record(tmp_path, workload(PROGRAMS / "impostor.c", "-rdynamic"))
    report = tally("report", "-d", session).stdout
    (note,) = [line for line in report.splitlines() if "V8" in line]
    assert "V8 12.9 has native frames only" in note


PERF_MAP = "--no-turbo-inlining", "--perf-basic-prof", "--interpreted-frames-native-stack"
PERF_MAP += ("--no-logfile-per-isolate",)


@pytest.mark.heavy
@pytest.mark.parametrize("unwinder", ["bpf", "copy"])
@pytest.mark.parametrize("tier", ["--no-maglev", "--max-opt=0", "--max-opt=1"])
def test_perf_map_keeps_its_names_and_callers(bpf, tmp_path, unwinder, tier):
    """How many stacks are marked follows where the CPU lets a timer land. Most must be whole."""
    command = "sh", "-c", 'echo $$; exec "$@"', "sh", find_node("22"), tier, *PERF_MAP
    command += (f"--logfile={tmp_path}/log",)
    way = Way([], ["--unwinder", unwinder])
    session, pid = way.record(tmp_path, *command, PROGRAMS / "leaves.cjs", 0.5)
    Path(f"/tmp/perf-{int(pid)}.map").unlink()
    marked_share = judge_mapped_leaves(stored_stacks(session))
    assert marked_share < 0.5


def test_arm64(arm64_guest):
    usr = shutil.copytree(debian_files("arm64"), arm64_guest.shared / "node", symlinks=True)
    node = f"{debian_command(usr)} --no-opt"
    # By the command's name, tally loads its BPF program before it starts, which is slow here.
    (script := arm64_guest.shared / "node-twice").write_text(
        f"""#!/busybox/sh -e
        {node} {" ".join(PERF_MAP)} {PROGRAMS}/leaves.cjs 3
        {node} --allow-natives-syntax {PROGRAMS}/lines.cjs 3
        """
    )
    script.chmod(0o755)
    output = arm64_guest.run(
        f"""
        mount -o bind {usr}/share /usr/share
        trap "umount /usr/share" EXIT
        PATH=$PATH:$SHARED tally record -d node -F 99 --unwinder bpf -- node-twice
        cp -r node $SHARED/node-session
        """
    )
    stacks = stored_stacks(arm64_guest.shared / "node-session")
    assert judge_lines(stacks, output.stdout) > 0.4
    # Rules for the outer, native frames come too late in this guest, so its stacks are cut there.
    inside = Counter()
    for stack, count in stacks.items():
        inside[below_main(stack)] += count
    assert inside["look_up", "tiny"] > 0
    assert inside["tiny",] == 0


def below_main(stack):
    """The functions that a perf map names inside main(), or None without that."""
    names = tuple(re.findall(r"(?:JS|Function|Compile):\W*(\w+)", ";".join(names_of(stack))))
    return names[names.index("main") + 1 :] if "main" in names else None


def judge_mapped_leaves(stacks):
    """Gives the share of the stacks that is marked."""
    whole, marked = Counter(), 0
    for stack, count in stacks.items():
        if (names := below_main(stack)) is None:
            continue
        if stack.cut:
            marked += count
        else:
            whole[names] += count
    assert sum(n for names, n in whole.items() if "look_up" in names) > 0.98 * whole.total()
    return marked / (marked + whole.total())
