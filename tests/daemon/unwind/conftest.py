import pytest
from harness import built_with


@pytest.fixture
def bpf(root):
    if not built_with("BPF"):
        pytest.skip("needs a build with BPF")


@pytest.fixture(params=["bpf", "copy"])
def unwinder(request):
    if request.param == "bpf":
        request.getfixturevalue("bpf")
    return request.param


@pytest.fixture
def analysis():
    if not built_with("DISASSEMBLY"):
        pytest.skip("needs a build with Zydis")
