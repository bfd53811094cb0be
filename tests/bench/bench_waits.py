"""
What the daemon's default waits cost, beside the same daemon with `--no-waits`. Each speed is the
median of 15 pairs of runs in turn, with both ends on one CPU: a byte through two pipes, and
`redis-benchmark -c 1 -t get` on a Unix socket. The daemon's own CPU time is taken over two minutes
beside 5,000 parked threads. Disk is that of two daemons that watch the same minute of a mixed host:
a compiler, Redis with a light load, 20 threads that wake every 5 to 100 ms, and 200 parked ones.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import time

from attaching import ready_process
from bench.cost import COMPILE
from harness import SERVERS, compile_program, run
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon, wait_for

PAIRS = 15
ONE_CPU = ["taskset", "-c", max(os.sched_getaffinity(0))]
TICKING = """
import threading, time
def tick(pause):
    while True:
        time.sleep(pause)
for i in range(1, 21):
    threading.Thread(target=tick, args=(i / 200,)).start()
"""


def compare_speeds(figures, daemon, what, microseconds, at_most):
    pairs = []
    for _ in range(PAIRS):
        pair = []
        for options in [], ["--no-waits"]:
            daemon.start(*options)
            pair.append(microseconds())
            daemon.stop()
        pairs.append(pair)
    without = statistics.median(pair[1] for pair in pairs)
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    figures.ratio(what, ratio * without, "without waits", without, "us", at_most=at_most)


def pipe(figures, daemon, staged):
    def round_trip():
        output = run(*daemon.cgroup.command(staged, "pipe", 100000)).stdout
        return float(output.split()[1]) * 1e6

    compare_speeds(figures, daemon, "a round trip through pipes", round_trip, 1.1)


@contextlib.contextmanager
def redis_server(cgroup, socket, prefix=()):
    words = [SERVERS / "redis-server", "--port", 0, "--unixsocket", socket, "--save", ""]
    server = cgroup.start(*prefix, *words, stdout=subprocess.DEVNULL)
    wait_for(socket.exists)
    yield
    server.terminate()
    server.wait()


def redis(figures, daemon, socket):
    def request():
        words = [SERVERS / "redis-benchmark", "-s", socket, "-c", 1, "-n", 30000]
        words += ["-t", "get", "--csv"]
        row = run(*daemon.cgroup.command(*ONE_CPU, *words)).stdout.splitlines()[-1]
        return 1e6 / float(row.split(",")[1].strip('"'))

    with redis_server(daemon.cgroup, socket, ONE_CPU):
        compare_speeds(figures, daemon, "a request to Redis, from one client", request, 1.03)


def parked(figures, daemon, staged, seconds=125):
    with ready_process(*daemon.cgroup.command(staged, "parked", 5000)):
        daemon.start()
        time.sleep(1)
        daemon.flush()
        time.sleep(3)
        before = daemon.cpu_seconds()
        time.sleep(seconds)
        share = 100 * (daemon.cpu_seconds() - before) / seconds
        figures.value("5,000 parked threads: own CPU, of a core", share, "%", at_most=0.1)
        figures.value("5,000 parked threads: heap", daemon.heap_megabytes(), "MB", at_most=32)
        daemon.stop()


def mixed_host(figures, daemon, staged, scratch, seconds=60):
    cgroup, socket = daemon.cgroup, scratch / "mixed.socket"
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with OwnDaemon(scratch / "peer", cgroup) as peer, redis_server(cgroup, socket):
        cgroup.start("sh", "-c", 'while :; do "$@"; done', "sh", *COMPILE, **quiet)
        cgroup.start(
            SERVERS / "redis-cli", "-s", socket, "-r", -1, "-i", 0.002, "incr", "n", **quiet
        )
        cgroup.start(sys.executable, "-c", TICKING)
        with ready_process(*cgroup.command(staged, "parked", 200)):
            daemon.start()
            peer.start("--no-waits")
            time.sleep(seconds)
            daemon.stop()
            peer.stop()
    ours, theirs = (
        sum(path.stat().st_size for path in each.directory.glob("*.tally")) / 1e3
        for each in (daemon, peer)
    )
    figures.ratio("a mixed host: disk", ours, "without waits", theirs, "kB", at_most=2)


def measure(figures, scratch):
    staged = compile_program("staged_waits.c", scratch / "staged_waits")
    parts = [
        lambda daemon: pipe(figures, daemon, staged),
        lambda daemon: redis(figures, daemon, scratch / "redis.socket"),
        lambda daemon: parked(figures, daemon, staged),
        lambda daemon: mixed_host(figures, daemon, staged, scratch),
    ]
    for number, part in enumerate(parts):
        with OwnCgroup() as cgroup, OwnDaemon(scratch / f"store{number}", cgroup) as daemon:
            part(daemon)
