"""Ten steady minutes of PostgreSQL, Redis, nginx, Python, Node, Java and a C service, explained.

The daemon has its defaults. Its cost is taken after the first minute, and the timing of its BPF
programs adds to what they are charged. Run it as root on a machine that does nothing else, since
whatever takes the CPUs from these services is a finding.
"""

import time

from harness import tally_json
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon
from shop_host import ShopHost

from bench.bench_daemon import cpu_with_bpf, total_megabytes
from bench.bench_unwind import timing_of_bpf_programs


def measure_cost(figures, what, daemon, seconds, at_most):
    def used():
        return daemon.cpu_seconds(), cpu_with_bpf(daemon), daemon.cgroup.cpu_seconds()

    time.sleep(60)
    with timing_of_bpf_programs():
        before = used()
        time.sleep(seconds)
        own, with_bpf, watched = (100 * (b - a) / seconds for a, b in zip(before, used()))
    figures.value(f"{what}: the services, of a core", watched, "%")
    figures.value(f"{what}: the daemon, of a core", own, "%")
    figures.value(f"{what}: with its BPF programs", with_bpf, "%", at_most=at_most)
    figures.value(f"{what}: its total memory", total_megabytes(daemon), "MB", at_most=64)


def measure(figures, scratch):
    with OwnCgroup() as group, OwnDaemon(scratch / "idle", group) as daemon:
        daemon.start()
        measure_cost(figures, "an empty cgroup", daemon, 60, at_most=0.05)
    with OwnCgroup() as group, OwnDaemon(scratch / "store", group) as daemon, ShopHost(group):
        daemon.start()
        measure_cost(figures, "the mixed host", daemon, 540, at_most=0.3)
        daemon.stop()
    findings = tally_json("explain", "-d", daemon.directory)["findings"]
    figures.value("findings", len(findings), "", at_most=0)
    for finding in findings:
        figures.value(finding["text"], finding["end"] - finding["start"], "s")
