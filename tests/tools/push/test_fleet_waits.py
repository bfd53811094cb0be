"""A server has each minute's part of a wait, and tells idle ones as a session does."""

import pytest
from harness import tally, tally_json
from scripted import DISK, LIBC, START, ScriptedSession

pytestmark = pytest.mark.heavy
ON_EVERY_ENGINE = True


def test_waits_are_clipped_selected_and_set_apart(new_database, tmp_path):
    with ScriptedSession(tmp_path, waits_on_request=True) as script:
        script.sampling(0, 300)
        script.add(0, ["main", "work"])
        script.wait(30, 270, ["main", "lookup", (LIBC, "pthread_mutex_lock")], tid=8)
        script.wait(100, 130, ["main", "save", (LIBC, "fsync")], DISK, tid=9)
        script.wait(0, 300, ["main", "next_job", (LIBC, "pthread_cond_wait")], tid=10)
    database = new_database()
    database.push(tmp_path)
    place = ["--from", database.server.url, "--database", database.name]
    minute = ["--since", f"@{START + 60}", "--until", f"@{START + 120}"]

    def seconds(*options, key="symbol"):
        rows = tally_json("report", *place, *minute, "--by", key, *options)["rows"]
        return {row[key]: row["value"] / 1e9 for row in rows}

    assert seconds("--event", "off-cpu") == {"lookup": 60, "save": 20}
    assert seconds("--event", "off-cpu", key="tid") == {8: 60, 9: 20}
    assert seconds("--idle")["next_job"] == 60
    assert seconds("--wait", "disk") == {"save": 20}
    assert "not pushed" in tally("report", *place, "--by", "waker", status=1).stderr
