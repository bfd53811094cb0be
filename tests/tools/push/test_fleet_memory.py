"""The fleet works out levels and resident memory as the hosts do."""

import json

import pytest
from harness import record, report_rows, tally_json
from tools.push.database import totals

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("since", [[], ["--since", "1h ago"]])
def test_live_bytes_are_the_hosts(database, workload, tmp_path, since):
    command = workload("memory/sites.c"), "relatives", "mappings"
    session = record(tmp_path / "s", *command, options=["--alloc"])
    database.push(session)
    for events in [], ["-e", "live-bytes"], ["-e", "peak-bytes"]:
        assert totals(database.rows(*events, *since)) == totals(report_rows(session, *events))


def test_growth_comes_with_resident_memory(database, workload, tmp_path):
    session = record(tmp_path / "s", workload("memory/touches.c"), "keeps", options=["--growth"])
    database.push(session)
    ours = json.loads(database.fleet("--format", "json").stdout)["resident"]
    assert ours and ours == tally_json("report", "-d", session)["resident"]
