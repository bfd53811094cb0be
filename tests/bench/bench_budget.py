"""
tallyd as root at 999 Hz, watching one cgroup that holds far more than its caches can. The heap is
its resident anonymous memory, read every 20 ms until the load has run and its names are stored.
"""

import threading

from daemon.collect import crowds
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon


def large_programs(daemon, scratch):
    for program in crowds.large_programs(daemon.cgroup, scratch, count=40, symbols=200_000):
        crowds.work(program)


def large_maps(daemon, scratch):
    with crowds.large_maps(daemon.cgroup, scratch, count=20, lines=300_000):
        daemon.flush()


def idle_threads(daemon, scratch):
    crowds.work(crowds.start(daemon.cgroup, crowds.build(scratch), "threads", 10_000))


def forked_workers(daemon, scratch):
    workers = crowds.workers(daemon.cgroup, scratch, count=1000, libraries=200)
    for _ in range(50):
        crowds.work(workers)


LOADS = {
    "40 programs of 200,000 symbols": large_programs,
    "20 perf maps of 300,000 lines": large_maps,
    "10,000 blocked threads": idle_threads,
    "1,000 workers of 200 libraries": forked_workers,
}


def peak_heap(daemon, load, scratch):
    heaps, done = [], threading.Event()

    def watch():
        while not done.wait(0.02):
            heaps.append(daemon.heap_megabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        load(daemon, scratch)
        daemon.flush()
    finally:
        done.set()
        watcher.join()
    return max(heaps)


def measure(figures, scratch):
    for name, load in LOADS.items():
        directory = scratch / load.__name__
        directory.mkdir()
        with OwnCgroup() as cgroup, OwnDaemon(directory / "store", cgroup) as daemon:
            daemon.start("-F", 999)
            figures.value(f"heap with {name}", peak_heap(daemon, load, directory), "MB", at_most=32)
