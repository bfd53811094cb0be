"""Real ClickHouse servers on loopback, each with a configuration and data of its own."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

from harness import SOURCE

# quickstart unpacks the package there, because installing it would start a system-wide server.
PLACES = [SOURCE / "build/clickhouse/usr/sbin", "/usr/sbin", os.environ["PATH"]]
PROGRAM = shutil.which("clickhouse-server", path=os.pathsep.join(map(str, PLACES)))
CHDB = next(SOURCE.glob("build/chdb/node_modules/@chdb/*/libchdb.so"), None)
PASSWORD = "s3cret: p@ss/word"

CONFIG = """<yandex>
<logger><level>warning</level><log>{path}/log</log></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>{http_port}</http_port><tcp_port>{tcp_port}</tcp_port>
<keep_alive_timeout>1</keep_alive_timeout>
<path>{path}/data/</path><tmp_path>{path}/tmp/</tmp_path>
<users_config>users.xml</users_config><default_profile>default</default_profile>
<mark_cache_size>5368709120</mark_cache_size><timezone>Asia/Kathmandu</timezone>
<remote_servers><pair>{shards}</pair></remote_servers>
</yandex>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USER = """<{0}><password>{1}</password><profile>{2}</profile><quota>default</quota>
<networks><ip>127.0.0.1</ip></networks></{0}>"""
# The profile would hide a dead shard from a client that did not ask otherwise.
USERS = f"""<yandex>
<profiles>
<default><background_pool_size>2</background_pool_size>
<background_schedule_pool_size>1</background_schedule_pool_size>
<skip_unavailable_shards>1</skip_unavailable_shards></default>
<reader><readonly>2</readonly></reader>
</profiles>
<users>
{USER.format("default", "", "default")}
{USER.format("writer", PASSWORD, "default")}
{USER.format("reader", PASSWORD, "reader")}
</users>
<quotas><default/></quotas>
</yandex>"""


class Server:
    def __init__(self, path):
        self.path = path
        self.process = None
        self.reserved = [_reserve_port(), _reserve_port()]
        self.http_port, self.tcp_port = (held.getsockname()[1] for held in self.reserved)
        self.url = f"http://127.0.0.1:{self.http_port}"

    def configure(self, cluster):
        shards = "".join(SHARD.format(server.tcp_port) for server in cluster)
        self.path.mkdir()
        (self.path / "config.xml").write_text(CONFIG.format(shards=shards, **vars(self)))
        (self.path / "users.xml").write_text(USERS)

    def command(self):
        return [PROGRAM, f"--config-file={self.path}/config.xml"]

    def start(self):
        command = self.command()
        with open(self.path / "output", "w") as output:
            self.process = subprocess.Popen(command, cwd=self.path, stdout=output, stderr=output)
        deadline = time.monotonic() + 120
        while True:
            with contextlib.suppress(OSError):
                return self.sql("SELECT 1")
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, (self.path / "output").read_text()
            time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def sql(self, query):
        """The reply, as tab-separated text."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"{self.url}/?wait_end_of_query=1", query.encode()) as reply:
                return reply.read().decode(errors="surrogateescape")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{query}: {error.read().decode(errors='replace')}") from None


class CurrentEngine(Server):
    """A current release's SQL, with no users and no cluster."""

    def command(self):
        adapter = SOURCE / "tests" / "chdb_server.py"
        return [sys.executable, adapter, CHDB, self.path, str(self.http_port)]


def _reserve_port():
    """A socket that is bound but does not listen keeps the port ours while a server restarts."""
    held = socket.socket()
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    held.bind(("127.0.0.1", 0))
    return held


@contextlib.contextmanager
def running_servers(path, count, kind=Server):
    """COUNT servers, which are also the shards of the cluster `pair`."""
    servers = [kind(path / f"clickhouse{index}") for index in range(count)]
    try:
        for server in servers:
            server.configure(servers)
            server.start()
        yield servers
    finally:
        for server in servers:
            server.stop()
            for held in server.reserved:
                held.close()
