"""Staged locks in Python, Java and PostgreSQL: who waited where, and who let them go."""

import subprocess
import time

import pytest
from attaching import ready_process
from daemon.collect.waits.staging import record_staged, waited_in, waits_by
from daemon.runtimes.pythons import DEBIAN
from harness import SERVERS, need, run
from own_daemon import wait_for

PYTHON = """
import sys, threading, time
lock = threading.Lock()
def lookup():
    began = time.time()
    with lock:
        print("lookup", time.time() - began)
def compact_cache():
    with lock:
        threading.Thread(target=lookup).start()
        pause()
"""


def test_python_lock(tracker, tmp_path):
    script = PYTHON + "def pause(): time.sleep(0.5)\ncompact_cache()"
    (waited,) = record_staged(tmp_path, DEBIAN, "-Sc", script)["lookup"]
    waits = waits_by(tmp_path, "symbol,waker_symbol", "--wait", "futex")
    assert 0.45 < waits["lookup", "compact_cache"] <= waited


def test_python_that_was_stuck_before_the_daemon_started(tracker, daemon):
    script = PYTHON + "def pause(): print('ready', flush=True); input()\ncompact_cache()"
    with ready_process(*daemon.cgroup.command(DEBIAN, "-Sc", script)):
        daemon.start()
        time.sleep(0.3)
        daemon.stop()
    assert waited_in(daemon.directory, "lookup") >= 0.3
    assert waited_in(daemon.directory, "compact_cache") >= 0.3


JAVA = """
import java.util.concurrent.locks.ReentrantLock;

public class Cache {
    static final ReentrantLock lock = new ReentrantLock();

    static void lookup() {
        long began = System.nanoTime();
        lock.lock();
        System.out.println("lookup " + (System.nanoTime() - began) / 1e9);
    }

    static void compact() throws Exception {
        lock.lock();
        new Thread(Cache::lookup, "reader").start();
        Thread.sleep(1500);
        lock.unlock();
    }

    public static void main(String[] words) throws Exception {
        compact();
    }
}
"""


@pytest.mark.heavy
def test_java_lock(tracker, tmp_path):
    (tmp_path / "Cache.java").write_text(JAVA)
    run("javac", "Cache.java", cwd=tmp_path)
    session = tmp_path / "s"
    (waited,) = record_staged(session, "java", "Cache", cwd=tmp_path)["lookup"]
    waits = waits_by(session, "symbol,waker_symbol", "--comm", "reader", "--wait", "futex")
    assert 0.8 * waited < waits["Cache.lookup", "Cache.compact"] <= waited


@pytest.fixture
def postgres(cgroup, public_path):
    """A server in the cgroup, on a socket of its own. Gives the words that start a client."""
    need(str(SERVERS / "postgres"))
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    data = public_path / "data"
    run(*as_nobody, SERVERS / "initdb", "-N", "-A", "trust", "-U", "tally", data, cwd=public_path)
    server = [SERVERS / "postgres", "-D", data, "-k", public_path, "-h", ""]
    cgroup.start(*as_nobody, *server, cwd=public_path, stderr=subprocess.DEVNULL)
    client = [SERVERS / "psql", "-XqAt", "-h", public_path, "-U", "tally", "postgres"]
    wait_for(lambda: run(*client, "-c", "create table t (n int)", status=None).returncode == 0)
    return client


@pytest.mark.heavy
def test_postgresql_table_lock_names_the_backend_that_held_it(tracker, daemon, postgres):
    daemon.start()
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    with subprocess.Popen(postgres, **pipes) as holder, subprocess.Popen(postgres, **pipes) as held:
        holder.stdin.write("begin; lock table t; select pg_backend_pid();\n")
        holder_pid = int(holder.stdout.readline())
        began = time.monotonic()
        held.stdin.write("select pg_backend_pid(); select count(*) from t;\n")
        held_pid = int(held.stdout.readline())
        wait_for(lambda: run(*postgres, "-c", "select 1 from pg_locks where not granted").stdout)
        holder.stdin.write("select pg_sleep(0.6); commit;\n")
        held.stdout.readline()
        elapsed = time.monotonic() - began
    daemon.stop()
    assert 0.6 <= waits_by(daemon.directory, "waker_pid", "--pid", held_pid)[holder_pid] <= elapsed
    assert 0.6 <= waited_in(daemon.directory, "LockRelationOid", "--pid", held_pid) <= elapsed
