"""
Recording at 999 Hz as root, beside `perf record --call-graph dwarf,32768` and beside the floor: a
reader that asks for perf's samples and discards its rings. Times are medians of 3 runs, taken in
turns. A cold run finds only the kernel's symbols in its cache, and a warm one follows it.
As root, tally is woken by every process's mappings, so other work on the machine adds to its time.

Own CPU is the user and system time of the profiler's process. All CPU adds what the kernel spends
in the samples' interrupts, which it charges to the workload: their number times their length in a
loop that reads the clock, with the BPF program's time on the real workload in place of that on the
loop. The loop's stack is shallow, so copies of stacks count for less than they cost.

Folded stacks are `tally export` and `perf script --no-inline`. Bytes are all that the session
holds, names included. TALLY_BENCH_RELEASE names the first release's `tally`, to compare with.
"""

import os
import re
import shutil
import statistics
import tempfile
from collections import defaultdict, namedtuple
from pathlib import Path

from bench.bench_unwind import timing_of_bpf_programs
from bench.cost import COMPILE, QUERY, bytes_in, cost_of, median_cost
from harness import BUILD, TALLY, compile_program, record, run, tally_json

RATE = 999
RUNS = 3
RELEASE = os.environ.get("TALLY_BENCH_RELEASE")
IN_KERNEL = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20"]

# `own` and `in_bpf` are seconds of CPU time. `output` is the workload's.
Recording = namedtuple("Recording", "own in_bpf samples output")
Times = namedtuple("Times", "own all")


def perf_record(data, *options):
    sampling = ["-e", "cpu-clock", "-F", RATE, "--call-graph", "dwarf,32768"]
    return ["perf", "record", "-q", "-N", *sampling, *options, "-o", data, "--"]


def tally_record(session, *options, program=TALLY):
    return [program, "record", "-d", session, *options, "--"]


def samply_will_start():
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    return shutil.which("samply") and paranoid <= 1


def watch(profiler, workload):
    """The workload ends by reading what the kernel has counted for its parent's BPF programs."""
    script = '"$@"; cat /proc/$PPID/fdinfo/* 2>/dev/null || :'
    with timing_of_bpf_programs(), tempfile.TemporaryFile("w+") as stdout:
        cost = cost_of(*profiler, "sh", "-c", script, "sh", *workload, stdout=stdout)
        stdout.seek(0)
        output = stdout.read()
    in_bpf = sum(map(int, re.findall(r"run_time_ns:\s+(\d+)", output))) / 1e9
    return Recording(cost.own_cpu, in_bpf, (cost.cpu - cost.own_cpu) * RATE, output)


def interrupt_seconds(profiler, loop):
    """The length of one sample's interrupt, without any BPF program."""
    seen = watch(profiler, [loop, 1])
    return max(0, int(seen.output.split()[0]) / 1e9 - seen.in_bpf / seen.samples)


def empty_cache(scratch):
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=scratch)


def cool_cache(scratch):
    empty_cache(scratch)
    for program in filter(None, [TALLY, RELEASE]):
        run(*tally_record(tempfile.mkdtemp(dir=scratch), program=program), *IN_KERNEL)


def profilers_for(directory, peers):
    """Commands by name, in the order in which they run. Each writes to that name in DIRECTORY."""
    known = {
        "floor": [BUILD / "tests/floor"],
        "perf": perf_record(directory / "perf"),
        "first release": RELEASE and tally_record(directory / "first release", program=RELEASE),
        "samply": samply_will_start()
        and ["samply", "record", "-s", "-r", RATE, "-o", directory / "samply.json"],
    }
    return {
        **{name: known[name] for name in peers if known[name]},
        "cold": tally_record(directory / "cold"),
        "warm": tally_record(directory / "warm"),
        "copy": tally_record(directory / "copy", "--unwinder=copy"),
    }


def folding(directory, name):
    if name == "perf":
        return ["perf", "script", "--no-inline", "-i", directory / name]
    return [TALLY, "export", "-d", directory / name, "--format", "folded", "--no-inline"]


def take_turns(directory, profilers, workload, loop):
    """Median Times by profiler, also with " folded" after its name. The last run's files stay."""
    directory.mkdir()
    interrupts = {name: interrupt_seconds(command, loop) for name, command in profilers.items()}
    runs = defaultdict(list)
    for _ in range(RUNS):
        shutil.rmtree(directory)
        directory.mkdir()
        cool_cache(directory.parent)
        for name, command in profilers.items():
            seen = watch(command, workload)
            times = Times(seen.own, seen.own + seen.in_bpf + seen.samples * interrupts[name])
            runs[name].append(times)
            if name in ("perf", "warm", "copy"):
                more = cost_of(*folding(directory, name)).cpu
                runs[f"{name} folded"].append(Times(times.own + more, times.all + more))
    return {name: Times(*map(statistics.median, zip(*times))) for name, times in runs.items()}


def compare(figures, directory, workload, loop, rows):
    """Each row is ours, a peer, and the most that the ratio of their own CPU may be."""
    peers = dict.fromkeys(peer.removesuffix(" folded") for _, peer, _ in rows)
    times = take_turns(directory, profilers_for(directory, peers), workload, loop)
    for ours, peer, target in rows:
        if peer in times:
            name, _, folded = ours.partition(" ")
            unwinder = tally_json("info", "-d", directory / name)["unwinder"]
            what = f"`{directory.name}`, {unwinder}, {'cold' if name == 'cold' else 'warm'}"
            what += ", folded" if folded else ""
            figures.ratio(f"{what}: own CPU", times[ours].own, peer, times[peer].own, "s", target)
            figures.ratio(f"{what}: all CPU", times[ours].all, peer, times[peer].all, "s")

    run(*perf_record(directory / "perf -z", "-z"), *workload)
    ours = bytes_in(directory / "warm") / 1e3
    for peer, target in ("perf", 1 / 1000), ("perf -z", None):
        size = (directory / peer).stat().st_size / 1e3
        figures.ratio(f"`{directory.name}`: size", ours, peer, size, "kB", target)
        (directory / peer).unlink()


def start_up(figures, scratch):
    cool_cache(scratch)
    ours = median_cost(*tally_record(scratch / "true"), "true", runs=11)
    perf = median_cost(*perf_record(scratch / "true.data"), "true", runs=RUNS)
    figures.ratio("`true`: wall time", ours.wall, "perf", perf.wall, "s", 1 / 10)
    figures.ratio("`true`: own CPU", ours.own_cpu, "perf", perf.own_cpu, "s")
    if RELEASE:
        first = median_cost(*tally_record(scratch / "first", program=RELEASE), "true", runs=11)
        figures.ratio("`true`: own CPU", ours.own_cpu, "first release", first.own_cpu, "s")
    firsts = []
    for _ in range(RUNS):
        empty_cache(scratch)
        firsts.append(cost_of(*tally_record(scratch / "dd"), *IN_KERNEL).own_cpu)
    later = median_cost(*tally_record(scratch / "dd"), *IN_KERNEL, runs=RUNS).own_cpu
    what = "`dd`, the first recording after a boot: own CPU"
    figures.ratio(what, statistics.median(firsts), "later ones", later, "s")


def measure(figures, scratch):
    loop = compile_program("interruptions.c", scratch / "interruptions")
    query_rows = [
        ("cold", "perf", None),
        ("warm", "perf", None),
        ("warm", "floor", 4),
        ("warm folded", "perf folded", None),
        ("copy", "perf", None),
    ]
    compare(figures, scratch / "query.sql", QUERY, loop, query_rows)
    compile_rows = [
        ("cold", "perf", None),
        ("cold", "first release", 1),
        ("warm", "perf", 1 / 5),
        ("warm", "first release", 0.4),
        ("warm", "samply", None),
        ("warm folded", "perf folded", 1 / 15),
        ("copy", "perf", None),
        ("copy folded", "perf folded", 1 / 8),
    ]
    compare(figures, scratch / "compile.cpp", COMPILE, loop, compile_rows)
    start_up(figures, scratch)

    split = compile_program("split.c", scratch / "split")
    for unwinder in "copy", "best":
        options = ["-F", 10000, "--unwinder", unwinder]
        busy = record(scratch / "busy", "sh", "-c", f"{split} 3 & {split} 3; wait", options=options)
        info = tally_json("info", "-d", busy)
        what = f"two busy cores at 10 kHz, {info['unwinder']}: samples lost of {info['samples']:,}"
        figures.value(what, info["lost"], "", at_most=0)

    stacks = max((scratch / "compile.cpp/warm").glob("*.tally"), key=lambda at: at.stat().st_size)
    rate = run(BUILD / "tests/many_rings", stacks, scratch / "rings").stdout
    what = "unwound `compile.cpp` stacks from 256 rings, on one thread"
    figures.value(what, float(rate), "a second", at_least=500_000)
