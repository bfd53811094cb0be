"""Real servers for the fleet's tests, which each get a database of their own."""

import itertools
import os

import clickhouse
import pytest
from tools.push.database import Database
from harness import BUILD

NUMBERS = itertools.count()


@pytest.fixture(autouse=True, scope="session")
def built_with_fleet():
    if not (BUILD / "tally-push").exists():
        pytest.skip("tally was configured with --disable-fleet")
    os.environ["no_proxy"] = "127.0.0.1"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    if not clickhouse.PROGRAM:
        pytest.skip("needs clickhouse-server")
    with clickhouse.running_servers(tmp_path_factory.mktemp("servers"), 2) as pair:
        yield pair


@pytest.fixture(scope="session")
def current_engine(tmp_path_factory):
    if not clickhouse.CHDB:
        pytest.skip("needs npm, to install chdb")
    place = tmp_path_factory.mktemp("chdb")
    with clickhouse.running_servers(place, 1, clickhouse.CurrentEngine) as (engine,):
        yield engine


@pytest.fixture(scope="module")
def server(request):
    """Debian's, and in a module that sets ON_EVERY_ENGINE also a current release."""
    if getattr(request, "param", None) == "current":
        return request.getfixturevalue("current_engine")
    return request.getfixturevalue("servers")[0]


def pytest_generate_tests(metafunc):
    if "server" in metafunc.fixturenames and getattr(metafunc.module, "ON_EVERY_ENGINE", False):
        metafunc.parametrize("server", ["debian", "current"], indirect=True, scope="module")


@pytest.fixture(scope="module")
def new_database(server):
    return lambda: Database(server, f"test{next(NUMBERS)}")


@pytest.fixture
def database(new_database):
    return new_database()
