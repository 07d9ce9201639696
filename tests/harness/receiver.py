"""A webhook receiver on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SECRET = "whsec_c2F1Y2VwYW4tdGVzdC1zZWNyZXQtb2YtMzItYnl0ZXM="


class Call(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`reply` takes the path and returns a status and headers. Every request is kept in `calls`."""

    request_queue_size = 128

    def __init__(self, reply=lambda path: (204, {})):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.calls = reply, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def entry(self, path, tenant="default", **fields):
        """Return an entry of SAUCEPAN_WEBHOOKS."""
        return {"tenant": tenant, "url": self.url + path, "secret": SECRET, "name": path[1:]} | fields

    def calls_to(self, path, session=None):
        return [call for call in self.calls if call.path == path and (session or "").encode() in call.body]

    def handle_error(self, request, client_address):
        """A sender that was killed leaves a broken connection."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = self.server.reply(self.path)
        self.server.calls.append(Call(self.path, dict(self.headers), body, status, time.monotonic()))
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
