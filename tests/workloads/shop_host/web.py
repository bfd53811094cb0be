"""web.py PORT REDIS_SOCKET: a web service. /signup backtracks on some addresses; /keep leaks."""

import re
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADDRESS = re.compile(r"(\w+\.?)+@\w+")
SESSIONS = []


def validate_email(address):
    return bool(ADDRESS.match(address))


def remember_session(user):
    SESSIONS.append(user.encode() * (1_000_000 // len(user)))
    return len(SESSIONS)


def count_visit(page):
    with socket.socket(socket.AF_UNIX) as redis:
        redis.connect(sys.argv[2])
        redis.sendall(f"INCR {page}\r\n".encode())
        return redis.recv(64)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, _, page, argument = self.path.split("/")
        answer = {"signup": validate_email, "keep": remember_session}[page](argument)
        count_visit(page)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(answer).encode())

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
