"""Scores the likely starts on history: each job is forecast from what was known at its submission."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from jobs.browse import likely
from jobs.browse.pools import Pool, Pools
from jobs.models import Access, Job
from jobs.queues.forecast import Range, Work, forecast

LEAST_WAIT = 30  # Seconds. Nobody asks about a job that starts at once.
SLACK = 30  # The pages round a range outwards to whole minutes.


@dataclass(frozen=True)
class Trial:
    waited: float
    guess: float  # The median of its queue's earlier waits.
    forecast: Range | None


@dataclass(frozen=True)
class Score:
    jobs: int
    forecast: int
    inside: float = 0
    error: float = 0  # Mean seconds, of our likeliest start,
    median_error: float = 0  # and of guessing the median wait.


def backtest(access: Access, most: int) -> Score:
    """On the latest `most` jobs that ran, with each queue's quota as it is today."""
    pools, by_line = Pools(access), defaultdict(list)
    ran = Job.objects.visible_to(access).filter(started_at__isnull=False, gpus__gt=0).exclude(queue="")
    for job in reversed(ran.order_by("-created_at", "-id")[:most]):
        if pool := pools.entered(job.cluster_id, job.queue_system, job.namespace, job.queue):
            by_line[pool.line].append(job)
    trials = [trial for pool, jobs in by_line.items() for trial in _trials(pool, jobs)]
    if not (made := [(trial, trial.forecast) for trial in trials if trial.forecast]):
        return Score(len(trials), 0)
    return Score(
        len(trials),
        len(made),
        statistics.mean(span.earliest - SLACK <= trial.waited <= span.latest + SLACK for trial, span in made),
        statistics.mean(abs(trial.waited - span.likeliest) for trial, span in made),
        statistics.mean(abs(trial.waited - trial.guess) for trial, _ in made),
    )


def _trials(pool: Pool, jobs: list[Job]) -> Iterator[Trial]:
    past, present, waits = likely.Past(), list[Job](), list[float]()
    for job in jobs:
        now = job.created_at
        for ended in sorted(
            (each for each in present if each.finished_at and each.finished_at <= now),
            key=lambda each: str(each.finished_at),
        ):
            present.remove(ended)
            waits += [_wait(ended)] if _wait(ended) >= LEAST_WAIT else []
            if ended.state in likely.ENDED:
                past.add(ended)
        present.append(job)
        if _wait(job) < LEAST_WAIT or not waits:
            continue
        works = {
            each: Work(
                each.gpus,
                past.like(each),
                each.limit_seconds or inf,
                max(0, (now - (each.started_at or now)).total_seconds()),
            )
            for each in present
        }
        line = sorted(
            (each for each in present if each.started_at and each.started_at > now),
            key=lambda each: -each.priority,
        )
        running = [work for each, work in works.items() if each not in line]
        ranges = forecast(
            likely.gpu_capacity(pool),
            running,
            [works[each] for each in line[: likely.DEPTH]],
            pool.queue.strict,
        )
        yield Trial(
            _wait(job), statistics.median(waits[-200:]), dict(zip(line, ranges, strict=False)).get(job)
        )


def _wait(job: Job) -> float:
    return ((job.started_at or job.created_at) - job.created_at).total_seconds()
