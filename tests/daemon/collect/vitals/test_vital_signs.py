"""The vital signs that the daemon reads of real services."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import tally
from own_cgroup import OwnCgroup
from own_daemon import wait_for

HOLD_AND_WRITE = """import os, sys
held = b"x" * 100_000_000
os.write(1, held[:20_000_000])
os.fsync(1)
print(file=sys.stderr)
sys.stdin.read()"""


def values_of(daemon, service, metric, part=None):
    """For each second. There are none until a service has been read."""
    words = ["--show", metric, "--by", "service", "--interval", "1s", "--format", "json"]
    result = tally("timeline", "-d", daemon.directory, *words, status=None)
    rows = json.loads(result.stdout)["rows"] if result.returncode == 0 else []
    return [row["value"] for row in rows if (row["service"], row["part"]) == (service, part)]


def test_memory_and_writes_of_a_service_that_starts_later(daemon):
    daemon.start()
    with OwnCgroup(daemon.cgroup.path) as group, tempfile.TemporaryFile(dir="/var/tmp") as file:
        pipes = dict(stdin=subprocess.PIPE, stdout=file, stderr=subprocess.PIPE)
        writer, name = group.start(sys.executable, "-c", HOLD_AND_WRITE, **pipes), group.path.name
        writer.stderr.readline()
        counts = Path(f"/proc/{writer.pid}/io").read_text().split()
        written = int(counts[counts.index("write_bytes:") + 1])
        wait_for(lambda: max(values_of(daemon, name, "rss"), default=0) > 100e6)
        assert max(values_of(daemon, name, "rss")) < 150e6
        wait_for(lambda: sum(values_of(daemon, name, "io", "write")) >= 0.99 * written)


def test_a_cgroup_with_others_below_it_has_its_own_processes(daemon):
    with OwnCgroup(daemon.cgroup.path) as child:
        child.start(
            sys.executable, "-c", "held = b'x' * 100_000_000; input()", stdin=subprocess.PIPE
        )
        daemon.cgroup.start("sleep", 600)
        daemon.start()
        wait_for(lambda: max(values_of(daemon, child.path.name, "rss"), default=0) > 100e6)
        assert 0 < max(values_of(daemon, daemon.cgroup.path.name, "rss")) < 20e6
