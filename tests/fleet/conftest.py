"""Real servers for the fleet's tests, which each get a database of their own."""

import itertools

import clickhouse
import pytest
from fleet.database import Database


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    if not clickhouse.PROGRAM:
        pytest.skip("needs clickhouse-server")
    with clickhouse.running_servers(tmp_path_factory.mktemp("servers"), 2) as pair:
        yield pair


@pytest.fixture(scope="session")
def new_database(servers):
    numbers = itertools.count()
    return lambda: Database(servers[0], f"test{next(numbers)}")


@pytest.fixture
def database(new_database):
    return new_database()
