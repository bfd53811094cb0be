"""A cgroup made for one test, so that a system-wide collector sees only that test's workload."""

import subprocess
import tempfile
import time
from pathlib import Path


def cgroup2_mount():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    return next(Path(fields[1]) for fields in mounts if fields[2] == "cgroup2")


class OwnCgroup:
    def __init__(self, parent=None, prefix="tally-test-"):
        self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent or cgroup2_mount()))
        self.path.chmod(0o755)
        self.name = "/" + str(self.path.relative_to(cgroup2_mount()))
        self.started = []

    def command(self, *command):
        """COMMAND, wrapped so that it joins the cgroup first."""
        script = 'echo $$ > "$0/cgroup.procs" && exec "$@"'
        return ["sh", "-c", script, str(self.path), *map(str, command)]

    def start(self, *command, **options):
        self.started.append(subprocess.Popen(self.command(*command), **options))
        return self.started[-1]

    def cpu_seconds(self):
        return int((self.path / "cpu.stat").read_text().split()[1]) / 1e6

    def __enter__(self):
        return self

    def __exit__(self, *_):
        (self.path / "cgroup.kill").write_text("1")
        for process in self.started:
            process.kill()
            process.wait()
        while "populated 1" in (self.path / "cgroup.events").read_text():
            time.sleep(0.01)
        self.path.rmdir()
