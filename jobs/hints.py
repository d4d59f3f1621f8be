"""Hints that rows have changed. They carry no data and may be lost: listeners read the database again."""

import asyncio
from collections.abc import Iterable

from channels.layers import get_channel_layer

GROUP = "changed"

JOBS = "jobs"
QUEUES = "queues"
LINES = "lines"  # The order of waiting jobs.
SCHEDULES = "schedules"
CLUSTER = "cluster"

_loop: asyncio.AbstractEventLoop | None = None


def job(uid: str) -> str:
    return f"job:{uid}"


def send_through(loop: asyncio.AbstractEventLoop | None) -> None:
    """The in-memory layer wakes its listeners only when it is sent to from their own loop."""
    global _loop
    _loop = loop


def announce(topics: Iterable[str]) -> None:
    """Call it from any thread, after the commit."""
    loop, layer, listed = _loop, get_channel_layer(), list(topics)
    if loop and layer and listed:
        asyncio.run_coroutine_threadsafe(layer.group_send(GROUP, {"type": GROUP, "topics": listed}), loop)
