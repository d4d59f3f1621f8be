"""Hints that rows have changed. They carry no data and may be lost: listeners read the database again."""

import asyncio
import contextlib
import time
from collections.abc import Iterable

from channels.layers import BaseChannelLayer, get_channel_layer

GROUP = "changed"

JOBS = "jobs"
QUEUES = "queues"
LINES = "lines"  # The order of waiting jobs.
SCHEDULES = "schedules"
CLUSTER = "cluster"

_loop: asyncio.AbstractEventLoop | None = None
_sender: asyncio.Task[None] | None = None
_unsent: set[str] = set()
_announced_at = dict.fromkeys((JOBS, QUEUES, LINES, SCHEDULES, CLUSTER), float("-inf"))


def job(uid: str) -> str:
    return f"job:{uid}"


def is_of_job(topic: str) -> bool:
    return topic.startswith("job:")


def uid_of(topic: str) -> str:
    return topic.removeprefix("job:")


def send_through(loop: asyncio.AbstractEventLoop | None) -> None:
    """The in-memory layer wakes its listeners only when it is sent to from their own loop."""
    global _loop, _sender
    _loop, _sender = loop, None


def announce(topics: Iterable[str]) -> None:
    """Call it from any thread, after the commit."""
    loop, layer, listed = _loop, get_channel_layer(), list(topics)
    _announced_at.update(dict.fromkeys(_announced_at.keys() & listed, time.monotonic()))
    if loop and layer and listed:
        loop.call_soon_threadsafe(_gather, layer, listed)


def announced_since(moment: float, topics: Iterable[str]) -> bool:
    """By this process, on the monotonic clock. Not for the topic of one job."""
    return any(_announced_at[topic] >= moment for topic in topics)


def _gather(layer: BaseChannelLayer, topics: list[str]) -> None:
    """One message is on its way at a time, so nothing piles up while Redis is slow or away."""
    global _sender
    _unsent.update(topics)
    if not _sender or _sender.done():
        _sender = asyncio.create_task(_send(layer))


async def _send(layer: BaseChannelLayer) -> None:
    while _unsent:
        topics = list(_unsent)
        _unsent.clear()
        with contextlib.suppress(Exception):  # The hub reports a layer that is away.
            await asyncio.wait_for(layer.group_send(GROUP, {"type": GROUP, "topics": topics}), 5)
