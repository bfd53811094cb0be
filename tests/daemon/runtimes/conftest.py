import pytest
from daemon.runtimes.ways import UNPRIVILEGED, WITH_BPF
from harness import built_with


@pytest.fixture
def bpf(root):
    if not built_with("BPF"):
        pytest.skip("tally was configured with --disable-bpf")
    return WITH_BPF


@pytest.fixture
def unprivileged():
    """Mark the test with user_sampling."""
    return UNPRIVILEGED


@pytest.fixture(params=["bpf", pytest.param("unprivileged", marks=pytest.mark.user_sampling)])
def way(request):
    return request.getfixturevalue(request.param)
