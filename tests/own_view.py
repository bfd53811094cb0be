"""A `tally view` of one test's own, and requests to it."""

import http.client
import json
import re
import subprocess
import urllib.parse
from collections import namedtuple
from pathlib import Path

from harness import TALLY

Reply = namedtuple("Reply", "status headers body")


class OwnView:
    def __init__(self, *arguments, browser=False, **options):
        words = [TALLY, "view", *map(str, arguments), *["--no-browser"] * (not browser)]
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.process = subprocess.Popen(words, **pipes, **options)
        self.address = self.process.stdout.readline().rstrip("\n")
        parts = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=(\w+)", self.address)
        assert parts, self.process.communicate()
        self.port, self.token = int(parts[1]), parts[2]

    def target(self, path, parameters=()):
        return f"{path}?{urllib.parse.urlencode([('token', self.token), *parameters])}"

    def request(self, target, method="GET", **options):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            connection.request(method, target, **options)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def get(self, path, *pairs, **parameters):
        return self.request(self.target(path, [*pairs, *parameters.items()]))

    def json(self, path, *pairs, **parameters):
        reply = self.get(path, *pairs, **parameters)
        assert reply.status == 200, reply.body
        return json.loads(reply.body)

    def proc(self, name):
        return Path(f"/proc/{self.process.pid}/{name}")

    def stop(self):
        """Gives what it said on stderr."""
        self.process.terminate()
        _, said = self.process.communicate(timeout=120)
        assert self.process.returncode == 0, said
        return said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop()
