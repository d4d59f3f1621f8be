"""The lives of stored jobs."""

from collections.abc import Collection
from typing import Any

from django.utils import timezone

from jobs.history.life import Life, life_of
from jobs.models import Transition


def lives(jobs: Collection[Any]) -> dict[int, Life]:
    """By id. It takes rows with a job's columns as well as jobs."""
    steps, now = Transition.steps([job.id for job in jobs]), timezone.now()
    return {job.id: life_of(job, steps[job.id], now) for job in jobs}
