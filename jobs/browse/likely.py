"""Likely starts, from a line as it stands and the run times of similar past jobs."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from math import inf
from typing import Any

from django.utils import timezone

from jobs.browse import planner
from jobs.browse.lines import Line, holders
from jobs.browse.pools import Pool
from jobs.kinds.facts import State
from jobs.kinds.resources import is_gpu
from jobs.models import Job, QueueEntry
from jobs.queues.forecast import FEWEST_RUNS, Range, Work, forecast

DEPTH = 50  # Further back in a line, the jobs yet to come matter more than those already there.
ENDED = (State.SUCCEEDED, State.FAILED, State.CANCELLED)
_PAST_JOBS = 2000
_SIMILAR_RUNS = 30
_FRESH_SECONDS = 15
_NUMBERING = re.compile(r"(?:-now)?(?:-(?:r?\d+|[b-df-hj-np-tv-z0-9]{5}))+$")


class Past:
    """Run times, from the most similar jobs of which there are enough."""

    def __init__(self) -> None:
        self._runs: dict[tuple[Any, ...], deque[float]] = defaultdict(lambda: deque(maxlen=_SIMILAR_RUNS))

    def add(self, job: Any) -> None:
        """Oldest first."""
        for key in _likenesses(job):
            self._runs[key].append(job.ran_seconds or (job.finished_at - job.started_at).total_seconds())

    def like(self, job: Any) -> tuple[float, ...]:
        enough = (runs for key in _likenesses(job) if len(runs := self._runs.get(key, ())) >= FEWEST_RUNS)
        return tuple(sorted(next(enough, ())))


def _likenesses(job: Any) -> list[tuple[Any, ...]]:
    return [
        (job.namespace, _NUMBERING.sub("", job.name[:100])),
        (job.namespace, job.owner, job.kind, job.gpus),
    ]


def gpu_capacity(pool: Pool) -> float:
    """Nothing where there are several sorts, since only the scheduler knows which of them suit a job."""
    sorts = [each for each in pool.balances if is_gpu(each.resource) and each.ceiling != 0]
    return sorts[0].used + (sorts[0].free or 0) if len(sorts) == 1 else 0


def likely_starts(line: Line) -> dict[int, Range]:
    """By entry id, for the head of the line."""
    queue = line.pool.queue
    if queue.state != "Open" or queue.fair or queue.checks:
        return {}
    held = tuple(holders(line.pool).filter(gpus__gt=0).values_list("id", flat=True))
    return _forecast(
        tuple(line.ids[:DEPTH]), held, gpu_capacity(line.pool), queue.strict, time.time() // _FRESH_SECONDS
    )


def in_words(start: Range) -> str:
    if start.latest < 60:
        return "within a minute"
    unit, size = (
        ("min", 60) if start.latest < 7200 else ("h", 3600) if start.latest < 3 * 86400 else ("days", 86400)
    )
    low, high = int(start.earliest // size), int(-(-start.latest // size))
    return (
        f"within {high} {unit}"
        if not low
        else f"in {low} to {high} {unit}"
        if low < high
        else f"in about {low} {unit}"
    )


@lru_cache(maxsize=128)
def _forecast(
    waiting: tuple[int, ...], held: tuple[int, ...], capacity: float, strict: bool, period: float
) -> dict[int, Range]:
    entries, now = QueueEntry.objects.defer("placements").in_bulk([*waiting, *held]), timezone.now()
    jobs = {job.uid: job for job in Job.objects.filter(uid__in=[entry.job_uid for entry in entries.values()])}

    def works(ids: Sequence[int]) -> list[Work]:
        return [_work(entries[id_], jobs.get(entries[id_].job_uid), now, period) for id_ in ids]

    # One that asks for no GPU waits for something that is not played.
    in_line = [id_ for id_ in waiting if id_ in entries and entries[id_].gpus]
    ranges = forecast(capacity, works([id_ for id_ in held if id_ in entries]), works(in_line), strict)
    return {id_: each for id_, each in zip(in_line, ranges, strict=True) if each}


def _work(entry: QueueEntry, job: Job | None, now: datetime, period: float) -> Work:
    if job is None:
        return Work(entry.gpus)
    limit = min(filter(None, (entry.limit_seconds, job.limit_seconds)), default=inf)
    elapsed = (now - job.state_since).total_seconds() if job.state == State.RUNNING else 0
    return Work(entry.gpus, _past(job.cluster_id, job.namespace, period).like(job), limit, elapsed)


@lru_cache(maxsize=64)
def _past(cluster_id: int, namespace: str, period: float) -> Past:
    ran = Job.objects.filter(
        cluster=cluster_id, namespace=namespace, state__in=ENDED, started_at__isnull=False
    )
    columns = ("namespace", "name", "owner", "kind", "gpus", "ran_seconds", "started_at", "finished_at")
    past = Past()
    for job in reversed(
        planner.first(ran.order_by("-created_at").values_list(*columns, named=True), _PAST_JOBS)
    ):
        past.add(job)
    return past
