"""The releases of Node that tests run, from conda-forge."""

from pathlib import Path

from daemon.runtimes.installed import conda_prefix

PROGRAMS = Path(__file__).parent / "programs"
VERSIONS = "18", "20", "22", "24", "26"
TYPESCRIPT = Path("/usr/share/nodejs/typescript/lib")


def find_node(version):
    return conda_prefix("nodes", version) / "bin" / "node"


def typescript_command(version, *options):
    """The compiler, checking its own declarations."""
    compiler = TYPESCRIPT / "tsc.js", "--noEmit", "--typeRoots", "/nonexistent", "--lib", "es2015"
    return [find_node(version), *options, *compiler, TYPESCRIPT / "typescript.d.ts"]
