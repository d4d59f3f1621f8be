"""Keeps one job's failure from holding up the others, or from being repeated at every tick."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError

from jobs.cluster import ClusterError
from jobs.models import Job

log = logging.getLogger(__name__)

RETRY_SECONDS = 5


class Setbacks:
    def __init__(self, task: str) -> None:
        self._task = task
        self._retry_at: dict[int, float] = {}

    def resting(self) -> list[int]:
        """The ids of the jobs that failed a moment ago."""
        now = time.monotonic()
        self._retry_at = {id_: at for id_, at in self._retry_at.items() if at > now}
        return list(self._retry_at)

    @contextmanager
    def confined_to(self, job: Job) -> Iterator[None]:
        try:
            yield
        except OperationalError:
            raise  # No other job would fare better.
        except Exception as error:
            is_bug = not isinstance(error, ClusterError)
            log.warning("Cannot %s %s: %s", self._task, job, error, exc_info=is_bug)
            self._retry_at[job.id] = time.monotonic() + RETRY_SECONDS
