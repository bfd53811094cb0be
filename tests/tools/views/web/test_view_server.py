"""tally view as a server: what it answers, and what it refuses."""

import json
import os
import re
import select
import shutil
import signal
import socket
import sys
from pathlib import Path

import own_view
import pytest
from harness import BUILD, WORKLOADS, compile_program, record, run, tally, tally_json
from own_daemon import wait_for
from own_view import OwnView
from scripted import START

NOBODY = 65534
COMMANDS = ["report", "timeline", "log", "explain", "info"]


@pytest.fixture(scope="module")
def view(host):
    with OwnView("-d", host) as own:
        yield own


def environment(**values):
    unset = "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "SUDO_UID", "SUDO_GID"
    return {**{name: value for name, value in os.environ.items() if name not in unset}, **values}


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def connect(view, sent=""):
    connection = socket.create_connection(("127.0.0.1", view.port), timeout=120)
    connection.sendall(sent.encode())
    return connection


def request_for(view, path):
    return f"GET {view.target(path)} HTTP/1.1\r\nHost: 127.0.0.1:{view.port}\r\n\r\n"


@pytest.mark.parametrize(
    "command, flags",
    [
        *((command, []) for command in COMMANDS),
        ("report", [("inclusive", ""), ("service", "web"), ("since", f"@{START + 100}")]),
        ("report", [("tree", "1"), ("hide", "handle"), ("hide", "query"), ("until", "+2m")]),
        ("report", [("event", "off-cpu"), ("by", "service,wait")]),
        ("report", [("callers", "it's <b>$(bold)*")]),
        ("timeline", [("interval", "1m"), ("by", "service")]),
        ("explain", [("at", f"@{START + 110}")]),
    ],
)
def test_route_gives_what_the_command_does(view, host, command, flags):
    words = [f"--{name}" if value in ("", "1") else f"--{name}={value}" for name, value in flags]
    assert view.json(f"/api/{command}", *flags) == tally_json(command, "-d", host, *words)


def test_request_starts_from_the_selection_of_the_command_line(host):
    with OwnView("-d", host, "--service", "db", "--until", "+1m") as view:
        own, other = view.json("/api/report"), view.json("/api/report", service="web")
    assert own == tally_json("report", "-d", host, "--service", "db", "--until", "+1m")
    assert other == tally_json("report", "-d", host, "--service", "web", "--until", "+1m")


def test_archive_is_served(host, tmp_path):
    tally("archive", "-d", host, "-o", tmp_path / "host.tally")
    with OwnView("-d", tmp_path / "host.tally") as view:
        assert view.json("/api/report")["rows"] == tally_json("report", "-d", host)["rows"]


def test_track_has_the_timelines_figures_for_each_service(view, host):
    track = view.json("/page/track", by="service")["track"]
    assert [band["name"] for band in track["bands"]] == ["web.service", "db.service"]
    for band in track["bands"]:
        options = "--service", band["name"], "--interval", f"{track['step']}ms"
        rows = tally_json("timeline", "-d", host, *options)["rows"]
        assert band["values"] == [row["value"] for row in rows]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_taken_unless_it_names_a_file_or_a_server(view, command):
    offered = re.findall(r"^  (?:-\w, |    )--([\w-]+)", tally(command, "--help").stdout, re.M)
    refused = {name for name in offered if "may give" in view.get("/none", (name, "1")).body}
    assert refused == {
        *["session-dir", "daemon", "symbol-path", "sysroot", "vmlinux", "help", "version"],
        *["from", "database", "cluster", "credentials", "ca-file"],
    }


@pytest.mark.parametrize(
    "path, query, status, words",
    [
        ("/api/report", "&output=x", 400, "not a flag that a request may give"),
        ("/api/report", "&session-dir%3Dx=y", 400, "not a flag that a request may give"),
        ("/api/report", "&format=text", 400, "only be json"),
        ("/api/report", "&since=1&since=2", 400, "twice"),
        ("/api/report", "&comm=a%00b", 400, "NUL"),
        ("/api/report", "&comm", 400, "needs a value"),
        ("/api/report", "&tree=maybe", 400, "switch"),
        ("/api/report", "&comm=a" * 101, 400, "too many"),
        ("/api/report", "&by=colour", 400, "'colour' is not a key"),
        ("/api/info", "&tree", 400, "unknown option"),
        ("/api/report", "&since=1m+ago", 422, "no samples since"),
        ("/page/profile", "&tree", 400, "unknown option"),
        ("/page/track", "&by=pid", 400, "--by must be"),
        ("/page/listing", "", 400, "needs a symbol"),
        ("/api/archive", "", 404, "nothing at that path"),
        ("/../session/lock", "", 404, "nothing at that path"),
    ],
)
def test_mistake_is_told(view, path, query, status, words):
    reply = view.request(view.target(path) + query)
    assert reply.status == status and words in json.loads(reply.body)["error"]


def test_value_cannot_become_a_flag(view):
    assert view.json("/api/report", comm="--help")["rows"] == []


@pytest.mark.parametrize("path", ["/", "/api/report", "/page/profile", "/none"])
def test_nothing_is_given_without_the_token(view, path):
    near = view.token[:-1]
    for query in "", "?token", "?token=", f"?token={near}", f"?token={near}x":
        reply = view.request(path + query)
        assert reply.status == 403 and near not in reply.body


def test_each_start_has_its_own_token(view, host):
    with OwnView("-d", host) as other:
        assert other.token != view.token and len(other.token) == 32


def test_host_header_must_be_its_own(view):
    def status(host):
        return view.request(view.target("/"), headers={"Host": host}).status

    assert status(f"LOCALHOST:{view.port}") == 200
    others = [f"site.example:{view.port}", f"127.0.0.1:{view.port}0", "127.0.0.1", ""]
    assert {status(host) for host in others} == {403}


def test_it_listens_only_on_loopback(view):
    listening = [
        fields[1]
        for table in Path("/proc/net").glob("tcp*")
        for fields in map(str.split, table.read_text().splitlines())
        if fields[3] == "0A" and fields[1].endswith(f":{view.port:04X}")
    ]
    assert listening == [f"0100007F:{view.port:04X}"]


def test_it_only_reads(view, host):
    def files():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in host.rglob("*")}

    before = files()
    for method in "POST", "PUT", "DELETE":
        assert view.request(view.target("/api/report"), method).status == 405
    for path in "/page/start", "/page/profile", "/api/explain":
        assert view.get(path).status == 200
    assert files() == before


def test_policy_allows_only_its_own_script_and_style(view):
    headers = view.get("/").headers
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert all(re.fullmatch(r"'sha256-\S+'", policy[key]) for key in ("script-src", "style-src"))
    assert headers["Referrer-Policy"] == "no-referrer"


def test_oversized_request_is_refused(view):
    with connect(view, request_for(view, "/" + "a" * 40_000)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 414"
    assert view.request(view.target("/"), headers={"Content-Length": "9" * 12}).status == 413


def test_slow_request_is_cut_off_and_holds_nobody_up(view):
    with connect(view, "GET /") as slow:
        assert view.get("/api/info").status == 200
        for _ in range(600):
            if select.select([slow], [], [], 0.2)[0]:
                break
            slow.send(b"a")
        assert select.select([slow], [], [], 0)[0]


def test_query_that_nobody_waits_for_is_cancelled(view):
    view.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "(stopped)" in view.proc("status").read_text())
    with connect(view, request_for(view, "/page/profile")) as connection:
        connection.shutdown(socket.SHUT_WR)
        view.process.send_signal(signal.SIGCONT)
        assert b"the query was cancelled" in connection.makefile("rb").read()


@pytest.mark.parametrize("ending", ["client", "server"])
def test_command_that_nobody_waits_for_is_ended(host, tmp_path, monkeypatch, ending):
    for name in "tally", "tally-view":
        shutil.copy(BUILD / name, tmp_path)
    monkeypatch.setattr(own_view, "TALLY", tmp_path / "tally")
    started = tmp_path / "pid"
    write_script(tmp_path / "tally-report", f"echo $$ > {started}; exec sleep 600")
    with OwnView("-d", host) as view, connect(view, request_for(view, "/api/report")) as connection:
        child = Path("/proc", wait_for(lambda: started.exists() and started.read_text().strip()))
        (connection.close if ending == "client" else view.stop)()
        wait_for(lambda: not child.exists())


@pytest.fixture
def recording(public_path):
    """Its source is in public_path."""
    source = shutil.copy(WORKLOADS / "annotated.c", public_path)
    return record(public_path / "session", compile_program(source, public_path / "app"), 0.1)


def listed(view, symbol):
    functions = view.json("/page/listing", symbol=symbol)["functions"]
    return "\n".join(line["text"] for function in functions for line in function["lines"])


def test_recording_can_be_seen_by_the_millisecond(recording):
    with OwnView("-d", recording) as view:
        assert view.json("/page/track", by="comm", until="+50ms")["track"]["step"] == 1


def test_source_is_served_only_for_sampled_code(recording, public_path):
    with OwnView("-d", recording) as view:
        assert "/* HOT */" in listed(view, "work")
        assert listed(view, public_path / "annotated.c") == listed(view, "never_ran") == ""


def test_under_sudo_source_is_read_as_the_invoking_user(root, recording, public_path):
    sudo = environment(SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY))
    with OwnView("-d", recording, env=sudo) as view:
        (public_path / "annotated.c").chmod(0o644)
        assert "/* HOT */" in listed(view, "work")
        (public_path / "annotated.c").chmod(0o640)
        assert "/* HOT */" not in (text := listed(view, "work")) and "Permission denied" in text


def test_under_sudo_the_browser_is_the_invoking_users(root, host, public_path):
    seen = public_path / "seen"
    script = f'echo $(id -ru) $(id -u) $(id -G) "$HOME" "$1" > {seen}.new; mv {seen}.new {seen}'
    browser = write_script(public_path / "browser", script)
    sudo = environment(SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY), BROWSER=str(browser))
    with OwnView("-d", host, browser=True, env=sudo) as view:
        wait_for(seen.exists)
    home = os.path.expanduser("~nobody")
    assert seen.read_text().split() == [str(NOBODY)] * 3 + [home, view.address]


def test_token_in_a_browsers_command_line_is_no_use_to_other_users(root, host):
    def status_for(uid, view):
        script = f"""import socket
c = socket.create_connection(("127.0.0.1", {view.port}))
c.sendall({request_for(view, "/").encode()})
print(c.recv(12)[-3:].decode())"""
        return int(run(sys.executable, "-Ic", script, user=uid, cwd="/").stdout)

    sudo = environment(SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY), BROWSER="true")
    with OwnView("-d", host, browser=True, env=sudo) as view:
        assert [status_for(uid, view) for uid in (NOBODY, 0, NOBODY - 1)] == [200, 200, 403]
    with OwnView("-d", host, env=sudo) as view:
        assert status_for(NOBODY - 1, view) == 200


def test_over_ssh_it_prints_the_tunnel(host):
    ssh = environment(SSH_CONNECTION="192.0.2.1 50000 192.0.2.7 2222", DISPLAY=":10", PATH="/none")
    with OwnView("-d", host, browser=True, env=ssh) as view:
        said = view.stop()
    assert re.search(rf"ssh -L {view.port}:127.0.0.1:{view.port} -N -p 2222 \S+@192.0.2.7\n", said)
    assert "cannot start" not in said


def test_it_serves_on_when_there_is_no_browser(host):
    with OwnView("-d", host, browser=True, env=environment(DISPLAY=":0", PATH="/none")) as view:
        assert view.get("/").status == 200
        assert "cannot start a browser" in view.stop()


def test_what_it_cannot_serve_is_said_at_once(view, host, tmp_path):
    for words, status, message in [
        (["-d", host, "--port", view.port], 1, "Choose another --port"),
        (["-d", host, "--port", "65536"], 2, "not a number from 0 to 65535"),
        (["-d", tmp_path], 1, "holds no samples"),
        ([host], 2, "two sessions"),
        ([tmp_path, host], 1, "holds no samples"),
        ([host, host, "--daemon"], 2, "do not go with"),
    ]:
        result = tally("view", "--no-browser", *words, status=status)
        assert message in result.stderr and result.stdout == ""
