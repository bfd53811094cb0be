import pytest
from harness import built_with


@pytest.fixture
def tracker(root):
    if not built_with("BPF"):
        pytest.skip("tally was configured with --disable-bpf")


@pytest.fixture
def staged(tracker, workload):
    return workload("staged_waits.c")
