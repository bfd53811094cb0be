"""A daemon that watches one test's cgroup, and is stopped with the test."""

import os
import select
import signal
import time
from pathlib import Path

from harness import tally, tally_json


def wait_for(condition, timeout=120):
    """The first true value of CONDITION()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class OwnDaemon:
    def __init__(self, directory, cgroup):
        self.directory = directory
        self.cgroup = cgroup
        self.pid = None

    def start(self, *options, config="/dev/null"):
        scope = ["-d", self.directory, "--cgroup", self.cgroup.name, "--config", config]
        result = tally("start", *scope, *options)
        self.pid = self.status()["pid"]
        return result

    def status(self, **options):
        return tally_json("status", "-d", self.directory, **options)

    def info(self, *options):
        return tally_json("info", "-d", self.directory, *options)

    def agreed_samples(self):
        """What the daemon counts and the store holds. One that waited for a file may come late."""
        wait_for(lambda: self.info()["samples"] == self.status()["samples"], timeout=15)
        return self.status()["samples"]

    def flush(self, **options):
        return tally("flush", "-d", self.directory, **options)

    def stop(self):
        tally("stop", "-d", self.directory)
        self.pid = None

    def kill(self):
        ended = os.pidfd_open(self.pid)
        signal.pidfd_send_signal(ended, signal.SIGKILL)
        select.select([ended], [], [])
        os.close(ended)
        self.pid = None

    def proc(self, name):
        return Path(f"/proc/{self.pid}/{name}")

    def proc_status(self):
        lines = self.proc("status").read_text().splitlines()
        return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}

    def heap_megabytes(self):
        return int(self.proc_status()["RssAnon"].split()[0]) * 1024 / 1e6

    def descriptors(self):
        return len(list(self.proc("fd").iterdir()))

    def cpu_seconds(self):
        """By its CPU clock, whose id is what clock_getcpuclockid(3) gives."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pid:
            self.kill()
