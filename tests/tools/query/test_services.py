"""Services, containers and users as keys and filters, where only the cgroup tells them."""

import pytest
from harness import folded_stacks, report_rows, tally, tally_json
from scripted import ScriptedSession

ID = "3f2a9c1be07d" + "ab" * 26
CGROUPS = {
    "/system.slice/web.service": 40,
    "/system.slice/web.service/workers": 10,
    f"/system.slice/docker-{ID}.scope": 20,
    "/user.slice/user-1000.slice/session-3.scope": 7,
    "/batch/nightly": 3,
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    path = tmp_path_factory.mktemp("services") / "session"
    with ScriptedSession(path) as script:
        for pid, (cgroup, count) in enumerate(CGROUPS.items(), 10):
            script.add(0, ["main", f"work{pid}"], count, pid=pid, cgroup=cgroup)
    return path


def samples_by(key, session, *options):
    return {row[key]: row["samples"] for row in report_rows(session, "--by", key, *options)}


def test_a_cgroup_may_be_named_from_where_the_hierarchy_is_mounted(session):
    def note_on(cgroup):
        return tally("report", "-d", session, "--cgroup", cgroup, status=None).stdout

    assert "--cgroup /unified-web" in note_on("/sys/fs/cgroup/unified-web")
    assert "--cgroup /web" in note_on("/sys/fs/cgroup/unified/web")


def test_cgroups_give_services_and_users(session):
    services = {"web.service": 50, ID[:12]: 20, "session-3.scope": 7, "nightly": 3}
    assert samples_by("service", session) == services
    assert samples_by("user", session) == {"1000": 7, None: 73}


@pytest.mark.parametrize(
    "options, samples",
    [
        ("--service web.service", 50),
        ("--service web", 50),
        ("--service *.s*", 57),
        ("--service nightly --service web", 53),
        (f"--service {ID[:12]}", 20),
        (f"--container {ID[:12]}", 20),
        (f"--container {ID[:4].upper()}", 20),
        (f"--container {ID}", 20),
        (f"--container {ID[1:12]}", 0),
    ],
)
def test_they_select_in_every_reader(session, options, samples):
    assert sum(samples_by("comm", session, *options.split()).values()) == samples
    timeline = tally_json("timeline", "-d", session, "--by", "service", *options.split())
    assert sum(row["samples"] for row in timeline["rows"]) == samples
    assert not samples or folded_stacks(session, *options.split()).total() == samples


@pytest.mark.parametrize(
    "options, nearest",
    [
        ("--service nigthly", "nightly"),
        ("--container 3f2b", ID[:12]),
        ("--cgroup /web.service", "/system.slice/web.service"),
        ("--focus wrok13", "work13"),
        ("--service web --comm shopp", "shop"),
    ],
)
def test_a_pattern_that_matches_nothing_gets_the_nearest_that_would(session, options, nearest):
    said = " ".join(tally("report", "-d", session, *options.split()).stdout.split())
    assert said.count("Nearest to") == 1
    assert said.split("Nearest to")[1].split(": ")[1].startswith(nearest)


def test_a_list_in_a_filter_is_told_to_repeat_the_flag(session):
    said = " ".join(tally("report", "-d", session, "--comm", "shop,sh").stdout.split())
    assert "for several, repeat --comm." in said


def test_siblings_of_one_name_are_one_line_in_text(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.add(0, ["main"], 43, pid=2, comm="make", exe="/bin/make")
        for pid in range(100, 157):
            script.add(0, ["main"], pid=pid, parent=2, comm="sed", exe="/bin/sed")
    (line,) = [
        x for x in tally("report", "-d", tmp_path, "--processes").stdout.split("\n") if "sed" in x
    ]
    assert "sed x57" in line and "57.0" in line
    assert len(report_rows(tmp_path, "--processes")) == 58
