import pytest
from daemon.memory.stepping import moment, stepping


@pytest.fixture(scope="session")
def sites(workload):
    return workload("memory/sites.c", "-fno-builtin", "-fno-ipa-icf", "-fno-ipa-cp")


@pytest.fixture(scope="session")
def phases(sites, tmp_path_factory):
    """A session, a moment when it held 310 MB, and a later one when it held 60 MB."""
    session = tmp_path_factory.mktemp("phases") / "s"
    with stepping(session, sites, "phases") as (_, step):
        high = moment()
        step()
        low = moment()
    return session, high, low
