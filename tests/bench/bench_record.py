"""
Recording at 999 Hz as root, beside `perf record --call-graph dwarf,32768` and beside the floor: a
reader that asks for perf's samples and discards its rings. CPU time is the profiler's own, without
the workload's, with the cache of kernel symbols warm. Folded stacks are `tally export` and
`perf script --no-inline`. Bytes are all that the session holds, names included.
"""

import shutil
from pathlib import Path

from bench.cost import COMPILE, QUERY, bytes_in, cost_of, median_cost
from harness import BUILD, TALLY, compile_program, record, run, tally_json


def perf_record(data):
    options = ["-e", "cpu-clock", "-F", 999, "--call-graph", "dwarf,32768"]
    return ["perf", "record", "-q", "-N", *options, "-o", data, "--"]


def samply_will_start():
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    return shutil.which("samply") and paranoid <= 1


def compare(figures, scratch, name, workload, targets):
    session, data = scratch / name, scratch / "perf.data"
    floor = cost_of(BUILD / "tests/floor", *workload).own_cpu
    perf = cost_of(*perf_record(data), *workload).own_cpu
    script = cost_of("perf", "script", "--no-inline", "-i", data).cpu
    for unwinder in "copy", "best":
        shutil.rmtree(session, ignore_errors=True)
        command = [TALLY, "record", "-d", session, "--unwinder", unwinder, "--", *workload]
        ours = cost_of(*command).own_cpu
        export = cost_of(TALLY, "export", "-d", session, "--format", "folded", "--no-inline").cpu
        what = f"`{name}`, {tally_json('info', '-d', session)['unwinder']}"
        aim = targets.get(unwinder, {}).get
        figures.ratio(f"{what}: CPU", ours, "perf", perf, "s", aim("perf"))
        figures.ratio(f"{what}: CPU", ours, "floor", floor, "s", aim("floor"))
        figures.ratio(f"{what}: with export", ours + export, "perf", perf + script, "s", aim("all"))
    size = data.stat().st_size
    figures.ratio(f"`{name}`: size", bytes_in(session) / 1e3, "perf", size / 1e3, "kB", 1 / 1000)
    data.unlink()
    if samply_will_start():
        samply = ["samply", "record", "-s", "-r", 999, "-o", scratch / "samply.json", *workload]
        figures.ratio(f"{what}: CPU", ours, "samply", cost_of(*samply).own_cpu, "s")
    return session


def measure(figures, scratch):
    record(scratch / "warm", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20")
    compare(figures, scratch, "query.sql", QUERY, {"best": {"floor": 4}})
    targets = {"copy": {"all": 1 / 8}, "best": {"perf": 1 / 5, "all": 1 / 15}}
    session = compare(figures, scratch, "compile.cpp", COMPILE, targets)

    ours = median_cost(TALLY, "record", "-d", scratch / "true", "true").wall
    perf = median_cost(*perf_record(scratch / "true.data"), "true", runs=3).wall
    figures.ratio("`true`: wall time", ours, "perf", perf, "s", 1 / 10)

    split = compile_program("split.c", scratch / "split")
    for unwinder in "copy", "best":
        options = ["-F", 10000, "--unwinder", unwinder]
        busy = record(scratch / "busy", "sh", "-c", f"{split} 3 & {split} 3; wait", options=options)
        info = tally_json("info", "-d", busy)
        what = f"two busy cores at 10 kHz, {info['unwinder']}: samples lost of {info['samples']:,}"
        figures.value(what, info["lost"], "", at_most=0)

    rate = run(BUILD / "tests/many_rings", next(session.glob("*.tally")), scratch / "rings").stdout
    what = "unwound `compile.cpp` stacks from 256 rings, on one thread"
    figures.value(what, float(rate), "a second", at_least=500_000)
