"""The releases of Node that tests run, from conda-forge and Debian."""

from pathlib import Path

from daemon.runtimes.installed import conda_prefix
from guest.packages import cached, private_apt

PROGRAMS = Path(__file__).parent / "programs"
VERSIONS = "18", "20", "22", "24", "26"
TYPESCRIPT = Path("/usr/share/nodejs/typescript/lib")


def find_node(version):
    return conda_prefix("nodes", version) / "bin" / "node"


def debian_files(architecture):
    """The /usr of Node 18, with the libraries that it needs. It loads modules from /usr/share."""

    def fill(root):
        with private_apt(architecture, "bookworm") as apt:
            apt.unpack(apt.with_dependencies(["nodejs"]), root)

    return cached(f"node-{architecture}", "bookworm", fill) / "usr"


def debian_command(usr):
    libraries = next(usr.glob("lib/*-linux-gnu"))
    return f"{next(libraries.glob('ld-linux-*'))} --library-path {libraries} {usr}/bin/node"


def typescript_command(version, *options):
    """The compiler, checking its own declarations."""
    compiler = TYPESCRIPT / "tsc.js", "--noEmit", "--typeRoots", "/nonexistent", "--lib", "es2015"
    return [find_node(version), *options, *compiler, TYPESCRIPT / "typescript.d.ts"]
