"""Follows a log as the browser does."""

import contextlib
import json

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from jobs.formats.terminal import plain


class Following:
    def __init__(self, socket):
        self.socket, self.lines, self.state = socket, [], {}

    def read(self):
        message = json.loads(self.socket.recv(timeout=20))
        self.state = message.get("state", self.state)
        self.lines += message["lines"]
        return message

    def until(self, words, times=1):
        """Until the lines or the notices hold them."""
        while "\n".join(self.texts() + self.state.get("notices", [])).count(words) < times:
            self.read()
            self.socket.send("more")
        return self

    def texts(self):
        return [plain(text) for _, text, _, _ in self.lines]

    def close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            self.until("never printed")
        return closed.value.rcvd.code


@contextlib.contextmanager
def following(server, client, job, query=""):
    cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
    url, headers = f"ws://{server}/jobs/{job.uid}/log/?{query}", {"Cookie": cookies}
    with connect(url, origin=f"http://{server}", additional_headers=headers, proxy=None) as socket:
        yield Following(socket)
