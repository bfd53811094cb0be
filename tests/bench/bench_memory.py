"""
`record --alloc` as root, beside no profiler and beside heaptrack. Times are wall times, the best of
five taken in turns; heaptrack runs once. Python runs `objects.py` with
`PYTHONMALLOC=malloc`. Errors are against heaptrack's exact count, for each site above 200 MB. The
daemon's cost is the CPU time of the program and of the daemon together, with and without growth.
"""

import os

from bench.cost import COMPILE, bytes_in, cost_of
from harness import TALLY, WORKLOADS, compile_program
from heaptrack import PYTHON, counted_bytes, estimated_bytes
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

RUNS = 5


def compare(figures, scratch, name, command):
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    session, peer = scratch / name, scratch / f"{name}-peer"
    plain, ours = [], []
    for number in range(RUNS):
        plain.append(cost_of(*command, env=environment).wall)
        recording = TALLY, "record", "--alloc", "-d", session / str(number), "--", *command
        ours.append(cost_of(*recording, env=environment).wall)
    theirs = cost_of("heaptrack", "-o", peer, *command, env=environment).wall
    figures.ratio(f"`{name}`: time", min(ours), "no profiler", min(plain), "s", 1.03)
    figures.ratio(f"`{name}`: time", min(ours), "heaptrack", theirs, "s")

    session, peer = session / "0", scratch / f"{peer.name}.zst"
    sizes = bytes_in(session) / 1e3, "heaptrack", peer.stat().st_size / 1e3
    figures.ratio(f"`{name}`: size", *sizes, "kB", 1 / 20)
    estimates = estimated_bytes(session)
    large = {site: size for site, size in counted_bytes(peer).items() if size > 200e6}
    errors = [100 * abs(estimates[site] / size - 1) for site, size in large.items()]
    if errors:
        figures.value(f"`{name}`: worst error of {len(errors)} sites", max(errors), "%", 10)


def cost_under_daemon(scratch, program, *options):
    with OwnCgroup() as cgroup, OwnDaemon(scratch / "store", cgroup) as daemon:
        daemon.start(*options)
        cost_of(*cgroup.command(program, "churns"))
        daemon.flush()
        before = daemon.cpu_seconds()
        own = cost_of(*cgroup.command(program, *["churns"] * 20)).cpu
        daemon.flush()
        return own + daemon.cpu_seconds() - before


def measure(figures, scratch):
    compare(figures, scratch, "objects.py", [PYTHON, WORKLOADS / "memory/objects.py"])
    compare(figures, scratch, "compile.cpp", COMPILE)
    program = compile_program("memory/touches.c", scratch / "touches")
    pairs = [
        (cost_under_daemon(scratch, program), cost_under_daemon(scratch, program, "--no-growth"))
        for _ in range(RUNS)
    ]
    ours, without = map(min, zip(*pairs))
    figures.ratio("touching new pages: CPU", ours, "`--no-growth`", without, "s", 1.02)
