import pytest
from daemon.runtimes.pythons import EVERY_PYTHON, find_python
from harness import built_with


@pytest.fixture(params=EVERY_PYTHON)
def python(request):
    return find_python(request.param)


@pytest.fixture
def bpf(root):
    if not built_with("BPF"):
        pytest.skip("tally was configured with --disable-bpf")
    return ["--unwinder=bpf"]
