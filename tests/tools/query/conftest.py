"""Twenty generated minutes of 16 busy CPUs, as they were written and after `tally compact`."""

import os
import shutil

import pytest
from harness import generate_day, tally


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """Sample files alone. Like the others, it is shared between tests: do not change it."""
    path = tmp_path_factory.mktemp("history") / "whole"
    generate_day(path, "--duration", "20m")
    return path


def compacted(session, name, *options):
    path = shutil.copytree(session, session.with_name(name), copy_function=os.link)
    tally("compact", "-d", path, *options)
    return path


@pytest.fixture(scope="session")
def summarised(whole):
    return compacted(whole, "summarised")


@pytest.fixture(scope="session")
def thinned(summarised):
    """Its first eight minutes have only their summary."""
    return compacted(summarised, "thinned", "--max-size", "5M")
