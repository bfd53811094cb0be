"""
Which tests are skipped. With TALLY_NO_SKIPS=1, as in CI, a skip is a failure unless the machine
lacks something that no package or privilege would give it.
"""

import os
import platform
import re
from pathlib import Path

import pytest
from harness import need

_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")


def lets_users_sample():
    return Path("/proc/sys/kernel/perf_event_paranoid").read_text() == "2\n"


# Patterns for a skip's reason, each with a check of its own that the machine is really like that.
EXCUSES = {
    "x86": lambda: platform.machine() != "x86_64",
    "two CPUs": lambda: len(os.sched_getaffinity(0)) < 2,
    "the msr PMU": lambda: not Path("/sys/bus/event_source/devices/msr").exists(),
    "overlayfs": lambda: "overlay" not in Path("/proc/filesystems").read_text(),
    "transparent huge pages": lambda: "[never]" in _HUGE_PAGES.read_text(),
    "FUSE": lambda: not Path("/dev/fuse").exists(),
    "perf_event_paranoid": lambda: not lets_users_sample(),
    # Debian drops old kernels. This is said only after its index was read.
    "the mirror no longer has": lambda: True,
}


def _is_excused(reason):
    return any(re.search(pattern, reason) and holds() for pattern, holds in EXCUSES.items())


def pytest_runtest_setup(item):
    if item.get_closest_marker("user_sampling") and not lets_users_sample():
        pytest.skip("needs perf_event_paranoid = 2; test-all runs it in a guest")
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            need(program)


def _fail_needless_skip(report):
    if report.skipped and os.environ.get("TALLY_NO_SKIPS"):
        reason = report.longrepr[2]
        if not _is_excused(reason):
            report.outcome = "failed"
            report.longrepr = f"{reason}\nBut this machine could run it: see tests/skips.py."


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _fail_needless_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _fail_needless_skip((yield).get_result())
