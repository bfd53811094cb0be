"""Where ./quickstart test-all has put the runtimes that come from conda-forge."""

import pytest
from harness import CONDA


def conda_prefix(family, name):
    prefix = CONDA.parent / family / name
    if not prefix.is_dir():
        pytest.skip("needs micromamba, to install programs from conda-forge")
    return prefix
