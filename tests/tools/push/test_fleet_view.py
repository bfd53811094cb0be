"""tally view on a server."""

import shlex

import pytest
from harness import tally, tally_json
from own_view import OwnView
from scripted import varied_session

pytestmark = pytest.mark.heavy


def test_page_shows_and_compares_a_fleets_minutes(database, tmp_path):
    from browser import Page, chromium

    for seed, host in enumerate(["one", "two"]):
        database.push(varied_session(tmp_path / host, host, seed))
    place = "--from", database.server.url, "--database", database.name
    with OwnView(*place) as view, chromium() as driver:
        assert view.json("/api/report")["rows"] == tally_json("report", *place)["rows"]
        page = Page(driver, view.address)
        assert set(page.texts("#legend button")) == {"shop", "workers", "shopping"}
        page.drag_time(0.5, 0.8)
        for _ in "selection", "comparison":
            said = tally(*shlex.split(page.texts("#commands code")[0])[1:]).stdout
            assert said.startswith(page.find("#total").text.split(" (")[0].replace("→", "->"))
            page.press("b")
        assert page.complaints() == []
