"""Debian packages of any architecture, unpacked into a cache without being installed."""

import contextlib
import fcntl
import os
import re
import shutil
import tempfile
from pathlib import Path

from harness import SOURCE, run

CACHE = Path(os.environ.get("TALLY_GUEST_CACHE", SOURCE / "build" / "guest")).resolve()


@contextlib.contextmanager
def locked(directory):
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class PrivateApt:
    """This machine's package sources, with a state of its own in which nothing is installed."""

    def __init__(self, architecture, directory):
        (directory / "lists" / "partial").mkdir(parents=True)
        (directory / "status").touch()
        self.directory = directory
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Dir::State::Lists": directory / "lists",
            "Dir::State::Status": directory / "status",
            "Dir::Cache": directory,
        }
        self.options = [f"-o{name}={value}" for name, value in settings.items()]
        self.get("update")

    def get(self, *arguments):
        return run("apt-get", "-q", *self.options, *arguments, cwd=self.directory, timeout=900)

    def download(self, packages, wanted):
        """Those of PACKAGES and their dependencies whose names match WANTED."""
        plan = self.get("--simulate", "install", *packages).stdout
        names = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
        self.get("download", *(name for name in names if re.match(wanted, name)))
        return sorted(self.directory.glob("*.deb"))


def _unpack(archive, root, members):
    script = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink --wildcards "$@"'
    run("bash", "-o", "pipefail", "-c", script, archive, "-C", root, *members, timeout=900)


def _keep_links_inside(root):
    for link in (root / "usr" / "lib").rglob("*"):
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(root / target[1:], link.parent))


def unpacked(name, architecture, packages, wanted, members=lambda archive: ()):
    """A root with a merged /usr, made on first use. MEMBERS may pick files from an archive."""
    root = CACHE / f"{name}-{architecture}"
    recipe = " ".join(packages)
    with locked(CACHE):
        stamp = root / "packages"
        if stamp.exists() and stamp.read_text() == recipe:
            return root
        shutil.rmtree(root, ignore_errors=True)
        for directory in "bin", "sbin", "lib":
            (root / "usr" / directory).mkdir(parents=True)
            (root / directory).symlink_to(f"usr/{directory}")
        with tempfile.TemporaryDirectory() as scratch:
            for archive in PrivateApt(architecture, Path(scratch)).download(packages, wanted):
                _unpack(archive, root, members(archive))
        _keep_links_inside(root)
        stamp.write_text(recipe)
    return root
