"""The Pythons that tests run: Debian's own, and in heavy tests conda-forge's of each version."""

from pathlib import Path

import pytest
from daemon.runtimes.installed import conda_prefix
from harness import run

PROGRAMS = Path(__file__).parent / "python" / "programs"
DEBIAN = Path("/usr/bin/python3")
VERSIONS = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"]
EVERY_PYTHON = ["debian"] + [pytest.param(v, marks=pytest.mark.heavy) for v in VERSIONS]


def find_python(version):
    return DEBIAN if version == "debian" else conda_prefix("pythons", version) / "bin" / "python"


def setting(python, name):
    script = f"import sysconfig; print(sysconfig.get_config_var({name!r}))"
    return run(python, "-S", "-c", script).stdout.strip()
