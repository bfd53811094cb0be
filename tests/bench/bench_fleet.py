"""
200 simulated hosts each push an hour of the daemon's samples, in one go and from a cold start, to
one ClickHouse server on loopback with its default compression. A host has 4 CPUs that are 4% busy,
or 40% in the large run, with a compiler and three services. Sizes are after a full merge. The peer
of a query is `SELECT leaf, sum(value) FROM samples FINAL GROUP BY leaf`, with its result unsent.
"""

import json
import os
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.cost import cost_of, median_cost
from clickhouse import running_servers
from tools.push.database import Database
from tools.push.faulty_proxy import proxy
from harness import BUILD, TALLY, run

HOSTS = 200
RATE = 49
BARE = "SELECT leaf, sum(value) FROM {db}.samples FINAL GROUP BY leaf FORMAT Null"


def generate(path, number, busy):
    options = f"--host h{number} --seed {number} --cpus 4 --busy {busy} --duration 1h --flush 60"
    made = run(BUILD / "tests" / "generate_day", "-d", path, *options.split())
    return json.loads(made.stdout)["samples"]


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def push_all(database, scratch, busy):
    """The number of samples, and the CPU time that pushing them took."""

    def push(number):
        path = scratch / f"host{number}"
        samples = generate(path, number, busy)
        cost = cost_of(*database.push_command(path))
        shutil.rmtree(path)
        return samples, cost.cpu

    database.push(scratch, "--create-tables")
    with ThreadPoolExecutor(2) as pool:
        return map(sum, zip(*pool.map(push, range(HOSTS))))


def wire_bytes_per_sample(database, scratch, busy):
    path = scratch / f"wire{busy}"
    samples = generate(path, 0, busy)
    with proxy(database.server) as front:
        database.push(path, url=front.url)
    return sum(len(request.body) for request in front.requests) / samples


def merged_size(database, table):
    """Rows and bytes."""
    parts = f"FROM system.parts WHERE database = '{{db}}' AND table = '{table}' AND active"
    while int(database.sql(f"SELECT count() {parts}")) > 1:
        database.sql(f"OPTIMIZE TABLE {{db}}.{table} FINAL")
        time.sleep(0.1)
    return map(int, database.sql(f"SELECT sum(rows), sum(bytes_on_disk) {parts}").split())


def seconds_of(database, query):
    start = time.monotonic()
    database.sql(query)
    return time.monotonic() - start


def measure_fleet(figures, scratch, server, busy):
    database = Database(server, f"busy{busy}")
    server_cpu = cpu_seconds(server)
    samples, push_cpu = push_all(database, scratch, busy)
    sizes = {table: [*merged_size(database, table)] for table in ("samples", "stacks", "frames")}
    server_cpu = cpu_seconds(server) - server_cpu
    assert sum(row["samples"] for row in database.rows("--by", "host")) == samples

    rows, size = sizes.pop("samples")
    name = f"{samples / 1e6:.0f}M samples"
    share = 100 * push_cpu / (samples / RATE)
    figures.value(f"{name}: push's share of the CPU time described", share, "%", at_most=0.02)
    figures.value(f"{name}: rows for each sample", rows / samples, "")
    figures.value(f"{name}: stored for each sample row", size / rows, "bytes", at_most=12)
    for table, (count, size) in sizes.items():
        figures.value(f"{name}: {count:,} {table}, each", size / count, "bytes")
    wire = wire_bytes_per_sample(Database(server, f"wire{busy}"), scratch, busy)
    figures.value(f"{name}: sent for each sample", wire, "bytes")
    figures.value(f"{name}: rows that a server's core inserts and merges", rows / server_cpu, "/s")

    bare = statistics.median(seconds_of(database, BARE) for _ in range(5))
    top = [TALLY, "fleet", "--from", server.url, "--database", database.name, "--limit", "20"]
    figures.ratio(f"{name}: top functions", median_cost(*top).wall, "bare", bare, "s", at_most=2)
    figures.value(f"{name}: rows that the bare query reads", rows / bare, "/s")


def measure(figures, scratch):
    os.environ["no_proxy"] = "*"
    with running_servers(scratch, 1) as (server,):
        for busy in [4, 40] if os.environ.get("TALLY_BENCH_LARGE") else [4]:
            measure_fleet(figures, scratch, server, busy)
