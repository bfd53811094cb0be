"""Stands on loopback between a command and the test's server, and lets a test spoil requests."""

import contextlib
import http.client
import http.server
import threading


class Request(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self)
        with contextlib.suppress(ConnectionError):
            self.server.treat(len(self.server.requests), self)

    def forward(self, size=None):
        """The server's status and reply. With SIZE, the connection ends after that many bytes."""
        headers = {key: value for key, value in self.headers.items() if key != "Expect"}
        target = http.client.HTTPConnection("127.0.0.1", self.server.target_port)
        with contextlib.closing(target):
            target.request("POST", self.path, self.body[:size], headers)
            if size is None:
                reply = target.getresponse()
                return reply.status, reply.read()

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def pass_on(self):
        self.answer(*self.forward())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def proxy(server, treat=lambda number, request: request.pass_on(), tls=None):
    """TREAT gets each request, numbered from 1. One that it does not answer is hung up on."""
    with http.server.HTTPServer(("127.0.0.1", 0), Request) as front:
        if tls:
            front.socket = tls.wrap_socket(front.socket, server_side=True)
        front.target_port, front.treat, front.requests = server.http_port, treat, []
        front.url = f"{'https' if tls else 'http'}://127.0.0.1:{front.server_port}"
        thread = threading.Thread(target=front.serve_forever, args=[0.02])
        thread.start()
        try:
            yield front
        finally:
            front.shutdown()
            thread.join()
