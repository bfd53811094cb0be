"""tally push and tally fleet, aimed at one database of a test's server."""

import json
from collections import Counter

from harness import TALLY, report_rows, run

# `process` is checked apart: beside `pid`, a local report also gives it to samples from inside
# execve, which were stored without one.
MOST_KEYS = "host,comm,pid,tid,cpu,cgroup,wait,image,build_id,symbol,address,line"


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name

    def push_command(self, session, *options, url=None):
        where = ["--to", url or self.server.url, "--database", self.name]
        return [TALLY, "push", "-d", session, *where, *options]

    def push(self, session, *options, url=None, **run_options):
        return run(*self.push_command(session, *options, url=url), **run_options)

    def fleet(self, *options, url=None, **run_options):
        where = ["--from", url or self.server.url, "--database", self.name]
        return run(TALLY, "fleet", *where, *options, **run_options)

    def rows(self, *options):
        return json.loads(self.fleet("--format", "json", *options).stdout)["rows"]

    def sql(self, query):
        """{db} stands for the database."""
        return self.server.sql(query.format(db=self.name))

    def holds(self, *sessions):
        """Whether every sample of the sessions is there once, and no other."""
        return all(
            totals(self.rows("--by", keys)) == local_totals(sessions, "--by", keys)
            for keys in (MOST_KEYS, "host,process,symbol")
        )


def totals(rows):
    """The samples and the value of a report's rows, by all their other fields."""
    sums = Counter()
    for row in rows:
        amounts = [field for field in row if field.endswith(("samples", "value"))]
        key = [item for item in row.items() if item[0] not in amounts and "percent" not in item[0]]
        for amount in amounts:
            sums[(*sorted(key), amount)] += row[amount]
    return sums


def local_totals(sessions, *options):
    return totals(row for session in sessions for row in report_rows(session, *options))
