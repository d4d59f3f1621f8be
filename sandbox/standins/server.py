"""The HTTPS endpoint that the API server calls, for the nodes' logs and for Kueue's webhook."""

import contextlib
import ssl
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler
from itertools import chain
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson

from jobs.cluster import Client, ClusterError
from jobs.cluster.resource import PODS
from sandbox.pki import LOOPBACK, Pki
from sandbox.standins import logs
from sandbox.standins.kueue import webhook


def start(client: Client, pki: Pki) -> int:
    """Serves in the background, and returns the port."""
    server = _Server(client, pki)
    threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    return int(server.server_address[1])


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, client: Client, pki: Pki) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.client = client
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pki.ca)
        tls.load_cert_chain(pki.server)
        # The API server shows its certificate to nodes, but not to webhooks.
        tls.verify_mode = ssl.CERT_OPTIONAL
        # Shaking hands in each connection's own thread keeps a silent caller from blocking the rest.
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # The caller has gone.
            super().handle()

    def do_POST(self) -> None:
        review = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(200, orjson.dumps(webhook.answer(review)), "application/json")

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        match url.path.split("/"):
            case _ if not self.connection.getpeercert():
                self._reply(401, b"Logs are served through the API server")
            case ["", "containerLogs", namespace, pod, container]:
                self._send_log(namespace, pod, container, dict(parse_qsl(url.query)))
            case _:
                self._reply(404, b"Simulated nodes serve only logs")

    def log_message(self, format: str, *args: Any) -> None:
        """A line for every request would grow the log file for ever."""

    def _send_log(self, namespace: str, pod: str, container: str, query: dict[str, str]) -> None:
        chunks = logs.stream(partial(self.server.client.get, PODS, namespace, pod), container, query)
        try:
            first = next(chunks)
        except (logs.NoLog, ClusterError) as error:
            self._reply(400, str(error).encode())
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with contextlib.suppress(logs.NoLog, ClusterError):  # The pod went while it was followed.
            for chunk in filter(None, chain([first], chunks)):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _reply(self, code: int, body: bytes, content_type: str = "text/plain") -> None:
        self.send_response(code)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
