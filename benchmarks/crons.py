"""From a Cron's slot until its run exists."""

import queue
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from benchmarks import seeding
from jobs.cluster import Client, Reflector
from jobs.cluster.reflector import Change, Event
from jobs.formats.objects import Json
from jobs.schedules.facts import slot_of
from jobs.schedules.plan import stamp
from sandbox import examples
from sandbox.resources import CRONS, JAX_JOBS
from sandbox.standins.store import key_of

COUNT = 1000
_GAP = timedelta(hours=1)


def seed(client: Client) -> list[Json]:
    made = [examples.cron("@every 1h", seeding.job(index, JAX_JOBS)[1]) for index in range(COUNT)]
    for each in made:
        each["spec"]["concurrencyPolicy"] = "Allow"  # No run ever finishes here.
    return [client.create(CRONS, each).object for each in made]


def lateness(client: Client, crons: Sequence[Json], over_seconds: int) -> list[float]:
    """How late each run is, with their slots brought forward and spread over that long."""
    seen: queue.SimpleQueue[tuple[float, Event]] = queue.SimpleQueue()
    watch = Reflector(client, JAX_JOBS, lambda event: seen.put((time.time(), event)))
    watch.start()
    start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=10 + len(crons) // 100)
    for index, cron in enumerate(crons):
        slot = start + timedelta(seconds=index % over_seconds)
        patch = {"status": {"settledUntil": stamp(slot - _GAP)}}
        client.patch(CRONS, *key_of(cron), cron["metadata"]["uid"], patch, "status")
    seconds: list[float] = []
    while len(seconds) < len(crons):
        at, event = seen.get(timeout=60)
        if isinstance(event, Change) and (due := slot_of(event.object)) and due >= start:
            seconds.append(at - due.timestamp())
    watch.stop()
    return seconds
