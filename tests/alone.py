"""
Runs a test that is marked `alone` while the other workers rest. Such a test starts hundreds of
processes, or floods the records of mappings that every recording by root reads, or keeps BPF so
busy that the kernel skips others' samples, or has a peer that samples by the wall clock.
"""

import fcntl
import tempfile

import pytest

LOCKS = pytest.StashKey[list]()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    stash = node.config.stash
    if LOCKS not in stash:
        stash[LOCKS] = [tempfile.NamedTemporaryFile(prefix="tally-test-") for _ in range(2)]
    node.workerinput["locks"] = [lock.name for lock in stash[LOCKS]]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        yield
        return
    door_name, room_name = item.config.workerinput["locks"]
    with open(door_name) as door, open(room_name) as room:
        # One that waits to be alone holds the door, so that no other test starts meanwhile.
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(room, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)
        yield
        fcntl.flock(room, fcntl.LOCK_UN)
