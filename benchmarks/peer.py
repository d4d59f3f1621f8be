"""The same change, as a running KueueViz shows it."""

import time
from contextlib import ExitStack

from websockets.sync.client import ClientConnection, connect

from benchmarks import changes
from jobs.cluster import Client
from jobs.formats.objects import Json

CHANGES = 8
_PATIENCE_SECONDS = 120


def at_kueueviz(client: Client, workload: Json, url: str, viewers: int) -> tuple[list[float], int]:
    """Seconds until the last viewer has each change, and the bytes of the largest message."""
    seconds, largest = [], 0
    with ExitStack() as opened:
        sockets = [opened.enter_context(_connect(url)) for _ in range(viewers)]
        for socket in sockets:
            socket.recv(_PATIENCE_SECONDS, decode=False)
        for index in range(CHANGES):
            began, state = changes.toggle(client, workload, index)
            for socket in sockets:
                # Every other Workload is active.
                while (b'"active":false' in (message := socket.recv(_PATIENCE_SECONDS, decode=False))) != (
                    state == "Suspended"
                ):
                    pass
                largest = max(largest, len(message))
            seconds.append(time.perf_counter() - began)
    return seconds, largest


def _connect(url: str) -> ClientConnection:
    address, deadline = (
        f"ws{url.rstrip('/').removeprefix('http')}/ws/workloads",
        time.monotonic() + _PATIENCE_SECONDS,
    )
    while True:
        try:
            return connect(
                address, proxy=None, max_size=None, compression=None, ping_interval=None, close_timeout=1
            )
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)  # Someone is starting it.
