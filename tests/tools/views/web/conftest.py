"""A made-up host whose incidents are known to the second."""

import pytest
from scripted import DISK, LIBC, ScriptedSession

WEB = dict(pid=10, comm="web", cgroup="/system.slice/web.service", exe="/opt/web")
DATABASE = dict(pid=20, comm="db", cgroup="/system.slice/db.service", exe="/opt/db")


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """Of 300 s, web spends 100 to 130 in validate, and db waits in write_log from 210 to 240."""
    path = tmp_path_factory.mktemp("host") / "session"
    with ScriptedSession(path, waits_on_request=True) as script:
        script.fact("source", "daemon")
        script.sampling(0, 300)
        for second in range(300):
            script.add(second, ["main", "handle", "render", (LIBC, "memcpy")], 8, **WEB)
            script.add(second, ["main", "query"], 5 + second % 3, **DATABASE)
            script.add(second, ["main", "query", "it's <b>$(bold)*"], 1, **DATABASE)
            if 100 <= second < 130:
                script.add(second, ["main", "handle", "validate", "match"], 40, **WEB)
            if 210 <= second < 240:
                stack = ["main", "write_log", (LIBC, "fsync")]
                script.wait(second, second + 0.9, stack, DISK, tid=21, **DATABASE)
    return path
