import pytest
from daemon.runtimes.pythons import EVERY_PYTHON, find_python


@pytest.fixture(params=EVERY_PYTHON)
def python(request):
    return find_python(request.param)
