"""A running guest, with no network, that runs shell scripts one after another."""

import json
import os
import re
import select
import shutil
import stat
import subprocess
import time
from pathlib import Path

from guest import kernels
from guest.packages import cached, own_release, private_apt
from harness import SOURCE, run

HERE = Path(__file__).parent

QEMU = {
    "amd64": "qemu-system-x86_64 -smp 2 -cpu max,la57=off",
    # Counting instructions gives the CPU a working PMU. It signs pointers with a cheap hash.
    "arm64": "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -icount shift=3",
}
CONSOLE = {"amd64": "ttyS0", "arm64": "ttyAMA0"}
BOOT_OPTIONS = "quiet panic=-1 cryptomgr.notests mitigations=off"
LONG_AGO = 1_000_000_000

# Put it before a command. The shell prefers busybox's own programs to those on the PATH.
AS_USER = "/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups"


def _busybox(architecture):
    def fill(root):
        with private_apt(architecture, own_release()) as apt:
            apt.unpack(["busybox-static"], root, ["*/bin/busybox"])

    return cached(f"busybox-{architecture}", own_release(), fill) / "bin" / "busybox"


def _write_initramfs(tree, busybox, modules, files):
    for directory in "busybox etc proc sys dev tmp run root usr var/lib".split():
        (tree / directory).mkdir(parents=True)
    for directory in "bin", "sbin", "lib", "lib64":
        (tree / directory).symlink_to(f"usr/{directory}")
    shutil.copy(busybox, tree / "busybox")
    for script in (HERE / "commands").glob("*.sh"):
        shutil.copy(script, tree / "busybox" / script.stem)
    (tree / "init").symlink_to("busybox/start-guest")
    shutil.copytree(modules, tree / "modules")
    files["etc/passwd"] = [
        "root:x:0:0::/root:/busybox/sh",
        "user:x:1000:1000::/tmp:/busybox/sh",
        "nobody:x:65534:65534::/:/busybox/false",
    ]
    files["etc/group"] = ["root:x:0:", "user:x:1000:"]
    for name, lines in files.items():
        (tree / name).write_text("".join(f"{line}\n" for line in lines))
    run("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs", cwd=tree)
    return tree.parent / "initramfs"


class Guest:
    """
    It sees `usr` as its /usr, and the source and `build` at their own paths, all read-only.
    `shared` is one writable folder on both sides. `build`, busybox and the scripts in commands/ are
    on its PATH. Scripts run as root in /tmp, and there is a user named "user".

    Given a `disk` in place of `usr` and `build`, it boots the systemd on that ext4 image, and what
    it writes there is not kept.
    """

    def __init__(self, architecture, usr, build, scratch, kernel="6.1", disk=None):
        self.shared = scratch / "shared"
        self.shared.mkdir()
        self.shared.chmod(0o777)
        self.build = build
        self.kernel = kernel
        self.console = b""
        self.jobs = 0
        shares, devices, mounts = [(self.shared, self.shared)], [], []
        path = "/usr/bin:/usr/sbin:/busybox"
        if disk:
            devices += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"]
        else:
            shares[:0] = [(usr, "/usr"), (SOURCE, SOURCE), (build, build)]
            path = f"{build}:{path}"
        for number, (source, target) in enumerate(shares):
            writable = source == self.shared
            mode = "" if writable else ",readonly=on"
            share = f"local,path={source},mount_tag=s{number},security_model=none,multidevs=remap"
            devices += ["-virtfs", share + mode]
            mounts.append(f"s{number} {'cache=mmap' if writable else 'ro,cache=loose'} {target}")
        variables = [f"PATH='{path}'", f"SHARED='{self.shared}'", "HOME=/root"]
        files = {"busybox/shares": mounts, "busybox/environment": variables}
        boot = kernels.fetch(kernel, architecture)
        busybox = _busybox(architecture)
        self.qemu = subprocess.Popen(
            [
                *QEMU[architecture].split(),
                *"-m 1024 -nodefaults -nic none -display none -no-reboot".split(),
                # With a thread for each CPU, QEMU 7.2 may hang when the kernel patches its code,
                # as it does for a new counter. A loop that flips kernel.sched_schedstats shows it.
                *["-accel", "tcg,thread=single"],
                *["-serial", "stdio", "-kernel", boot / "vmlinuz"],
                *["-initrd", _write_initramfs(scratch / "tree", busybox, boot / "modules", files)],
                *["-append", f"console={CONSOLE[architecture]} {BOOT_OPTIONS}"],
                *devices,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        try:
            self._await_answer(timeout=900)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.communicate()

    def _await_answer(self, timeout):
        deadline = time.monotonic() + timeout
        while not (answer := re.search(rb"guest: (\w+)\r?\n", self.console)):
            ready = select.select([self.qemu.stdout], [], [], max(0, deadline - time.monotonic()))
            data = os.read(self.qemu.stdout.fileno(), 65536) if ready[0] else b""
            if not data:
                self.qemu.kill()
                raise AssertionError(f"no answer from the guest:\n{self.console.decode('latin1')}")
            self.console += data
        print(self.console[: answer.start()].decode("latin1"), end="")  # shown if the test fails
        self.console = self.console[answer.end() :]
        return answer[1]

    def _backdate_programs(self):
        """
        The guest's clock may be behind the host's. A program that the host has just written would
        then seem to have been changed after it started, and would get no names.
        """
        for path in self.shared.rglob("*"):
            status = path.lstat()
            is_program = stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IXUSR
            if is_program and status.st_mtime != LONG_AGO:
                os.utime(path, (LONG_AGO, LONG_AGO))

    def run(self, script, status=0, timeout=600):
        """Runs a script under `sh -e`, and checks its status (None takes any). Jobs may stay."""
        self._backdate_programs()
        self.jobs += 1
        (self.shared / f".{self.jobs}.sh").write_text(script)
        os.write(self.qemu.stdin.fileno(), b"%d\n" % self.jobs)
        code = int(self._await_answer(timeout))
        stdout, stderr = (
            (self.shared / f".{self.jobs}.{stream}").read_text(errors="surrogateescape")
            for stream in ("out", "err")
        )
        assert status in (None, code), f"{script}: {code}\n{stderr}"
        return subprocess.CompletedProcess(script, code, stdout, stderr)

    def fetch(self, path):
        """A copy on the host of a session in the guest."""
        copy = self.shared / f"session-{self.jobs}"
        self.run(f"mkdir {copy}; cp {path}/*.tally {copy}")
        return copy

    def json(self, script):
        return json.loads(self.run(script).stdout)
