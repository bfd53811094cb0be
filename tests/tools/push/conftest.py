"""Real servers for the fleet's tests, which each get a database of their own."""

import itertools
import os

import clickhouse
import pytest
from tools.push.database import Database
from harness import BUILD


@pytest.fixture(autouse=True, scope="session")
def built_with_fleet():
    if not (BUILD / "tally-push").exists():
        pytest.skip("tally was configured with --disable-fleet")


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    if not clickhouse.PROGRAM:
        pytest.skip("needs clickhouse-server")
    os.environ["no_proxy"] = "127.0.0.1"
    with clickhouse.running_servers(tmp_path_factory.mktemp("servers"), 2) as pair:
        yield pair


@pytest.fixture(scope="session")
def new_database(servers):
    numbers = itertools.count()
    return lambda: Database(servers[0], f"test{next(numbers)}")


@pytest.fixture
def database(new_database):
    return new_database()
