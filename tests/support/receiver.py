"""A loopback HTTP server that keeps what is posted to it."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Post:
    path: str
    headers: Message
    body: bytes
    time: float
    status: int = 0  # what it was answered

    def json(self):
        return json.loads(self.body)


class Receiver:
    """Serves from entry until exit. Set `status` to a number, or to a function from a `Post` to one."""

    def __init__(self, port=0, status=200):
        self.status, self.headers = status, {}
        self.posts = []
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.owner = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def messages(self):
        """The JSON of the posts that it accepted."""
        return [post.json() for post in list(self.posts) if post.status == 200]

    def alerts(self):
        """The alerts in them, from feedpulse or from Alertmanager."""
        return [alert for message in self.messages() for alert in message["alerts"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        post = Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])), time.time())
        owner.posts.append(post)
        post.status = owner.status(post) if callable(owner.status) else owner.status
        with contextlib.suppress(ConnectionError):
            self.send_response(post.status)
            for name, value in {"Content-Length": 2, **owner.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"ok")

    def log_message(self, *arguments):
        pass
