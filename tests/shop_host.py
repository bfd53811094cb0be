"""A small shop of real servers under a steady load, each in a cgroup, with incidents on demand."""

import contextlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from unittest import SkipTest

from harness import AHEAD, SERVERS, WORKLOADS, compile_program, need, run
from own_cgroup import OwnCgroup
from own_daemon import wait_for

PROGRAMS = WORKLOADS / "shop_host"
AS_NOBODY = ["setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups"]
SERVICES = """postgresql redis nginx web feed stock checkout visitors backup video cron thumbnails
    """.split()
NGINX = """daemon off; pid nginx.pid; error_log error.log; events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{nginx};
        location /web/ {{ proxy_pass http://127.0.0.1:{web}; }}
        location /feed/ {{ proxy_pass http://127.0.0.1:{feed}; }}
    }}
}}
"""
TABLE = """create table orders as select id, md5(id::text) note from generate_series(1, 20000) id;
    create index on orders (id); analyze"""
BAD_QUERY = "select count(*) from orders a join orders b on a.note ilike '%' || b.note || '%'"


def free_ports(*names):
    with contextlib.ExitStack() as stack:
        held = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in names}
        return {name: server.getsockname()[1] for name, server in held.items()}


def number_after(label, path):
    return int(path.read_text().split(label)[1].split()[0])


class ShopHost(contextlib.ExitStack):
    """Its cgroups lie under `parent`, and are named for their services, with a dash and more."""

    def __init__(self, parent):
        super().__init__()
        if not SERVERS.is_dir():
            raise SkipTest("needs micromamba, to install programs from conda-forge")
        for program in "java", "javac", "node":
            need(program)
        self.parent = parent

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            # On a disk, where /tmp may be in memory.
            self.path = Path(tempfile.mkdtemp(prefix="tally-test-", dir="/var/tmp"))
            self.callback(shutil.rmtree, self.path)
            self.path.chmod(0o777)
            self.groups = {
                name: self.enter_context(OwnCgroup(self.parent.path, f"{name}-"))
                for name in SERVICES
            }
            self._start_database()
            self._start_web()
            self._start_others()
            on_failure.pop_all()
        return self

    def start(self, service, *command, **options):
        """Ahead of whatever else the machine does, which would otherwise be the incident."""
        options = {"stdout": subprocess.DEVNULL, "cwd": self.path, **options}
        return self.groups[service].start(*AHEAD, *command, start_new_session=True, **options)

    def _psql(self, *statements):
        words = [word for statement in statements for word in ("-c", statement)]
        return [SERVERS / "psql", "-h", self.path, "-U", "shop", "postgres", *words]

    def _start_database(self):
        data = self.path / "database"
        run(*AS_NOBODY, SERVERS / "initdb", "-U", "shop", "--no-sync", data, cwd=self.path)
        server = [SERVERS / "postgres", "-D", data, "-k", self.path, "-h", "", "-c", "jit=off"]
        self.start("postgresql", *AS_NOBODY, *server, stderr=subprocess.DEVNULL)
        wait_for(lambda: run(*self._psql(TABLE), status=None).returncode == 0)
        script = self.path / "lookup.sql"
        script.write_text("\\set id random(1, 20000)\nselect note from orders where id = :id;\n")
        load = ["-n", "-f", script, "-c", 4, "-R", 40, "-T", 86400, "postgres"]
        self.start("visitors", SERVERS / "pgbench", "-h", self.path, "-U", "shop", *load)

    def _start_web(self):
        ports, redis = free_ports("nginx", "web", "feed"), self.path / "redis.socket"
        self.url = f"http://127.0.0.1:{ports['nginx']}"
        (self.path / "nginx.conf").write_text(NGINX.format(**ports))
        self.start("redis", SERVERS / "redis-server", "--port", 0, "--unixsocket", redis)
        self.start("web", sys.executable, PROGRAMS / "web.py", ports["web"], redis)
        self.start("feed", "node", PROGRAMS / "feed.cjs", ports["feed"])
        nginx = SERVERS.with_name("sbin") / "nginx"
        self.start(
            "nginx", *AS_NOBODY, nginx, "-p", self.path, "-e", "error.log", "-c", "nginx.conf"
        )
        pages = ["/web/signup/ada@example", "/feed/200"]
        wait_for(lambda: all(map(self._answers, pages)))
        urls = [self.url + page for page in pages]
        self.start("visitors", sys.executable, PROGRAMS / "visitors.py", *urls)

    def _start_others(self):
        self.builds = []
        for discount in 1, 8:
            (folder := self.path / f"build{discount}").mkdir()
            flag = f"-DDISCOUNT_MS={discount}"
            self.builds.append(compile_program("checkout.c", folder / "checkout", flag))
        self.checkout = self.start("checkout", self.builds[0])
        run("javac", "-d", self.path, PROGRAMS / "Stock.java")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.stock = self.start("stock", "java", "-cp", self.path, "Stock", **pipes)
        self.stock.stdout.readline()

    def _get(self, page):
        return urllib.request.urlopen(self.url + page).read()

    def _answers(self, page):
        with contextlib.suppress(OSError):
            return self._get(page)

    def _until_used(self, service, seconds):
        """A condition: that the service has used so much more CPU time."""
        enough = self.groups[service].cpu_seconds() + seconds
        return lambda: self.groups[service].cpu_seconds() > enough

    def _job(self, service, *words):
        return self.start(service, sys.executable, PROGRAMS / "jobs.py", *words)

    # Each incident returns when it is over.

    def slow_regex(self):
        done = self._until_used("web", 4)
        while not done():
            self._get("/web/signup/" + "a" * 21)

    def quadratic_loop(self):
        done = self._until_used("feed", 4)
        while not done():
            self._get("/feed/15000")

    def leak(self):
        for _ in range(120):
            self._get("/web/keep/ada")

    def java_lock(self):
        self.stock.stdin.write(b"\n")
        self.stock.stdout.readline()

    def table_lock(self):
        run(*self._psql("begin", "lock table orders", "select pg_sleep(6)", "commit"))

    def bad_query(self):
        done = self._until_used("postgresql", 4)
        while not done():
            run(*self._psql("set statement_timeout = 2000", BAD_QUERY), status=None)

    def fsync_hog(self):
        """For some seconds and 500 MB, or on a slow disk until it has waited for five seconds."""
        job = self._job("backup", "save_snapshot", self.path / "snapshot")
        time.sleep(7)
        counts, stalls = Path(f"/proc/{job.pid}/io"), self.groups["backup"].path / "io.pressure"
        wait_for(
            lambda: number_after("write_bytes: ", counts) > 5e8
            or number_after("total=", stalls) > 5e6
        )
        job.kill()

    def starvation(self, cpus):
        done = self._until_used("video", 6 * cpus)
        jobs = [self._job("video", "transcode") for _ in range(4 * cpus)]
        wait_for(done)
        for job in jobs:
            job.kill()

    def fork_storm(self):
        self.start("cron", "sh", "-c", "for i in $(seq 3000); do sed q /dev/null; done").wait()

    def slower_deploy(self):
        done = self._until_used("checkout", 4)
        self.checkout.terminate()
        self.checkout = self.start("checkout", self.builds[1])
        wait_for(done)

    def crash(self):
        self._job("thumbnails", "read_exif").wait()
