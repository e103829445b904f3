"""An HTTP server on loopback that keeps what it is sent, and answers as the test wishes."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import SHUT_RDWR
from types import SimpleNamespace

from harness import reserve_port, wait_for


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        receiver.connections.add(self.connection)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            line=self.requestline, headers=self.headers, body=body, at=time.monotonic()
        )
        request.peer = self.connection.getpeercert() if receiver.tls else None
        receiver.requests.append(request)
        status, headers, *rest = receiver.answer(request)
        body = rest[0].encode() if rest else b""
        if status == 204:
            receiver.accepted.append(request)
        with suppress(OSError):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


class Receiver:
    """An HTTP server that keeps its port across restarts. `answer` gives a status, headers and
    perhaps a body."""

    def __init__(self, tls=None):
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/hook/s3cret"
        self.tls = tls
        self.answer = lambda _: (204, {})
        self.requests, self.accepted, self.connections = [], [], set()
        self.start()

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.receiver = self
        self.server.handle_error = lambda *_: None
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(SHUT_RDWR)

    def expect(self, count):
        """The bodies, one for each idempotency key."""

        def distinct():
            first = {}
            for each in list(self.accepted):
                assert first.setdefault(each.headers["Idempotency-Key"], each.body) == each.body
            return list(first.values())

        wait_for(lambda: len(distinct()) >= count, f"{count} requests")
        return distinct()
