"""Ten steady minutes of PostgreSQL, Redis, nginx, Python, Node, Java and a C service, explained.

The daemon has its defaults. Run it as root on a machine that does nothing else, since whatever
takes the CPUs from these services is a finding.
"""

import time

from harness import tally_json
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon
from shop_host import ShopHost


def measure(figures, scratch):
    with OwnCgroup() as group, OwnDaemon(scratch / "store", group) as daemon, ShopHost(group):
        daemon.start()
        time.sleep(600)
        daemon.stop()
    findings = tally_json("explain", "-d", daemon.directory)["findings"]
    figures.value("findings", len(findings), "", at_most=0)
    for finding in findings:
        figures.value(finding["text"], finding["end"] - finding["start"], "s")
