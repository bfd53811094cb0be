"""Debian packages of any architecture, unpacked into a cache without being installed."""

import contextlib
import fcntl
import os
import platform
import re
import shutil
import tempfile
from pathlib import Path
from unittest import SkipTest

from harness import SOURCE, run

CACHE = Path(os.environ.get("TALLY_GUEST_CACHE", SOURCE / "build" / "guest")).resolve()
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@contextlib.contextmanager
def locked(directory):
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def own_release():
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian":
        raise SkipTest("needs a Debian host, for its packages")
    return system["VERSION_CODENAME"]


def source_line(release):
    """Where apt finds a release of Debian: on the mirror that this machine uses."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI)"]
    mirrors = run(*listing, f"Release: {own_release()}", "Component: main").stdout.split()
    assert mirrors, f"apt has no source for {own_release()}"
    return f"deb [signed-by={KEYRING}] {mirrors[0]} {release} main"


class PrivateApt:
    """One release's packages, with a state of its own in which nothing is installed."""

    def __init__(self, architecture, release, directory):
        (directory / "lists" / "partial").mkdir(parents=True)
        (directory / "status").touch()
        (directory / "sources.list").write_text(source_line(release))
        self.directory = directory
        self.release = release
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Dir::State::Lists": directory / "lists",
            "Dir::State::Status": directory / "status",
            "Dir::Etc::SourceList": directory / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Cache": directory,
            "Dir::Cache::pkgcache": "index",
        }
        self.options = [f"-o{name}={value}" for name, value in settings.items()]
        update = self._run("apt-get", "--error-on=any", "update", status=None)
        if "does not have a Release file" in update.stderr:
            raise SkipTest(f"the mirror no longer has {release}")
        assert update.returncode == 0, update.stderr

    def _run(self, program, *arguments, **options):
        command = ["env", "LC_ALL=C", program, "-q", *self.options, *arguments]
        return run(*command, cwd=self.directory, timeout=900, **options)

    def with_dependencies(self, packages):
        plan = self._run("apt-get", "--simulate", "install", *packages).stdout
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def newest(self, pattern):
        """Of the packages whose names match, the one with the highest numbers in its name."""
        names = self._run("apt-cache", "pkgnames").stdout.split()
        if not (names := [name for name in names if re.fullmatch(pattern, name)]):
            raise SkipTest(f"the mirror no longer has {pattern} in {self.release}")
        return max(names, key=lambda name: [int(n) for n in re.findall(r"\d+", name)])

    def unpack(self, packages, root, members=()):
        """Into a root with a merged /usr. MEMBERS are patterns that pick files."""
        for directory in "bin", "sbin", "lib":
            (root / "usr" / directory).mkdir(parents=True)
            (root / directory).symlink_to(f"usr/{directory}")
        self._run("apt-get", "download", *packages)
        for archive in sorted(self.directory.glob("*.deb")):
            _unpack(archive, root, members)
        _keep_links_inside(root)


@contextlib.contextmanager
def private_apt(architecture, release):
    with tempfile.TemporaryDirectory() as scratch:
        yield PrivateApt(architecture, release, Path(scratch))


def _unpack(archive, root, members):
    script = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink --wildcards "$@"'
    run("bash", "-o", "pipefail", "-c", script, archive, "-C", root, *members, timeout=900)


def _keep_links_inside(root):
    for link in (root / "usr" / "lib").rglob("*"):
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(root / target[1:], link.parent))


def cached(name, recipe, fill):
    """A folder that FILL(folder) fills on first use, and again when the RECIPE has changed."""
    folder, stamp = CACHE / name / "content", CACHE / name / "recipe"
    with locked(CACHE / name):
        if not (stamp.exists() and stamp.read_text() == repr(recipe)):
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(repr(recipe))
    return folder


def bootstrap(root, release, packages=()):
    """Installs a minimal Debian system in a directory. Its apt reaches the mirror as ours does."""
    settings = run("apt-config", "dump", "--no-empty").stdout.splitlines()
    kept = [line for line in settings if re.match(r"Acquire::(https?::|Check-)", line)]
    options = [f"--aptopt={line}" for line in kept] + [f"--include={name}" for name in packages]
    command = ["mmdebstrap", "--quiet", "--variant=minbase", *options]
    run(*command, release, root, source_line(release), timeout=3600)
