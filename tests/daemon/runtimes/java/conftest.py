import pytest
from daemon.runtimes.java.javas import EVERY_JAVA, build_programs, find_java


@pytest.fixture(params=EVERY_JAVA)
def java(request):
    return find_java(request.param)


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    return build_programs(tmp_path_factory.mktemp("classes"))
