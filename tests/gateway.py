"""A relay on loopback that can be told to fail."""

import contextlib
import select
import socket
import ssl
import threading

_BUSY = (
    b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"
)


class Gateway:
    """With `tls` it takes plain HTTP, so that it can read the answers and give its own."""

    def __init__(self, port, tls=None, scheme="http"):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{scheme}://127.0.0.1:{self._listener.getsockname()[1]}"
        self.mode = "open"  # Or closed, busy or hanging.
        self.refused = self.expired = 0
        self._port, self._tls = port, tls
        self._clients, self._silenced = set(), set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.cut("closed")
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut(self, then):
        self.mode = then
        for client in list(self._clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def silence(self):
        self._silenced = set(self._clients)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        self._clients.add(client)
        with contextlib.suppress(OSError), client:
            if self.mode == "busy" and client.recv(65536):
                self.refused += 1
                client.sendall(_BUSY)
            while self.mode == "hanging" and client.recv(65536):
                pass
            if self.mode == "open":
                self._relay(client)
        self._clients.discard(client)

    def _relay(self, client):
        plain = socket.create_connection(("127.0.0.1", self._port))
        with self._tls.wrap_socket(plain, server_hostname="127.0.0.1") if self._tls else plain as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for source in select.select([client, server], [], [])[0]:
                    if (data := _take(source)) is None:
                        continue
                    if not data:
                        return
                    self.expired += b'"code":410' in data
                    if client not in self._silenced:
                        (client if source is server else server).sendall(data)


def _take(source):
    """None where TLS had only something of its own to say."""
    source.setblocking(False)
    try:
        return source.recv(65536)
    except ssl.SSLWantReadError:
        return None
    finally:
        source.setblocking(True)
