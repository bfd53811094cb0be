"""
Which heavy tests CI leaves to `./quickstart test-all`: those that build tally once more, and those
of further kernels and versions of runtimes.
"""

import pytest

# By the name of a fixture, its parameters.
VERSIONS = {
    "machine": {"5.10", "6.1", "6.12.43"},
    "python": {"3.9", "3.10", "3.11", "3.13", "3.13t", "3.14"},
    "java": {"11", "21"},
    "node": {"20", "22"},
    "php": {"8.4"},
}


def _is_exhaustive(item):
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    versions = (str(chosen.get(name)) in VERSIONS[name] for name in VERSIONS)
    return "arm64_guest" in item.fixturenames or any(versions)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(_is_exhaustive, items):
        item.add_marker(pytest.mark.exhaustive)
