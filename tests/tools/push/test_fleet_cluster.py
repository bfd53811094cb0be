"""Two real shards give the whole answer, or none."""

import pytest
from tools.push.database import local_totals, totals
from scripted import varied_session

pytestmark = pytest.mark.heavy
CLUSTER = ["--cluster", "pair"]


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    place = tmp_path_factory.mktemp("cluster")
    return [varied_session(place / f"{n}", f"web{n}", seed=n, minutes=3) for n in range(6)]


@pytest.fixture(scope="module")
def cluster(new_database, servers, sessions):
    database = new_database()
    for server in servers:
        database.push(sessions[0], *CLUSTER, "--create-tables", url=server.url)
    for index, session in enumerate(sessions):
        database.push(session, *CLUSTER, "--label", "a=b", url=servers[index % 2].url)
    return database


def test_totals_are_the_sum_of_the_local_reports(cluster, servers, sessions):
    query = f"SELECT DISTINCT host FROM {cluster.name}.samples_shard"
    first, second = (set(server.sql(query).split()) for server in servers)
    assert first and second and not first & second
    assert cluster.holds(*sessions)
    select = [
        "--inclusive",
        "--image",
        "libc*",
        "--comm",
        "shop*",
        "--label",
        "a=b",
        "--host",
        "web?",
    ]
    assert totals(cluster.rows(*CLUSTER, *select)) == local_totals(sessions, *select[:-4])


def test_pushing_again_through_the_other_shard_changes_no_total(cluster, servers, sessions):
    for server in servers:
        server.sql(f"TRUNCATE TABLE {cluster.name}.files_shard")
    for index, session in enumerate(sessions):
        assert (
            "sent" in cluster.push(session, "--label", "a=b", url=servers[1 - index % 2].url).stderr
        )
    assert cluster.holds(*sessions)


def test_a_shard_that_is_down_is_an_error(cluster, servers, sessions):
    servers[1].stop()
    try:
        for options in CLUSTER, []:
            result = cluster.fleet(*options, status=1)
            assert not result.stdout and str(servers[1].tcp_port) in result.stderr
    finally:
        servers[1].start()
    assert cluster.holds(*sessions)


def test_a_shard_without_tables_is_explained(database, sessions):
    assert "--create-tables" in database.push(sessions[0], *CLUSTER, status=1).stderr


def test_the_cluster_must_be_the_right_one(database, sessions):
    assert (
        "no cluster named other"
        in database.push(sessions[0], "--cluster", "other", status=1).stderr
    )
    database.push(sessions[0])
    assert "one server" in database.fleet(*CLUSTER, status=1).stderr
