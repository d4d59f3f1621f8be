"""From a write to the API server until it is seen."""

import queue
import time
from contextlib import ExitStack

from benchmarks.server import Server
from jobs.cluster import Client, Reflector
from jobs.cluster.reflector import Change, Event, Listed
from jobs.formats.objects import Json, nest
from sandbox.resources import WORKLOADS
from sandbox.standins.store import key_of

CHANGES = 60
_PAUSE_SECONDS = 0.1


def at_pages(client: Client, workload: Json, server: Server, pages: int) -> tuple[list[float], int]:
    """Seconds until the last of the pages has each change, and the bytes of the largest message."""
    seconds, largest = [], 0
    with ExitStack() as opened:
        sockets = [opened.enter_context(server.socket()) for _ in range(pages)]
        for socket in sockets:
            socket.send('{"url": "/jobs/"}')
            socket.recv(10)
        for index in range(CHANGES):
            began, state = toggle(client, workload, index)
            for socket in sockets:
                while f">{state}<".encode() not in (message := socket.recv(10, decode=False)):
                    if time.perf_counter() - began > 30:
                        raise TimeoutError(f"The page never showed {state}.")
                largest = max(largest, len(message))
            seconds.append(time.perf_counter() - began)
    return seconds, largest


def at_a_bare_watch(client: Client, workload: Json) -> list[float]:
    """The floor: what the API server alone takes."""
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()
    watch = Reflector(client, WORKLOADS, events.put)
    watch.start()
    while not isinstance(events.get(timeout=60), Listed):
        pass
    seconds = []
    for index in range(CHANGES):
        began, _ = toggle(client, workload, index)
        while not isinstance(events.get(timeout=10), Change):
            pass
        seconds.append(time.perf_counter() - began)
    watch.stop()
    return seconds


def toggle(client: Client, workload: Json, index: int) -> tuple[float, str]:
    time.sleep(_PAUSE_SECONDS)
    active, began = bool(index % 2), time.perf_counter()
    client.patch(WORKLOADS, *key_of(workload), workload["metadata"]["uid"], nest(("spec", "active"), active))
    return began, "Queued" if active else "Suspended"
