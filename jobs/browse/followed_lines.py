"""Keeps a line in order by reading only the entries of the jobs that have changed. Only the hub can."""

from bisect import bisect_left, insort
from collections.abc import Collection
from typing import Any

import orjson
from django.db.models import F, QuerySet

from jobs import database, hints
from jobs.browse import remembered
from jobs.database import Statement

# Of a line. To the ORM the minus means descending; in SQL it negates, so that entries sort as tuples.
ORDER = ("-rank", "in_line_since", "uid")

_COLUMNS = (*ORDER, "id", "gpus", "job_uid")
_ID, _GPUS, _JOB = range(len(ORDER), len(_COLUMNS))
_Entry = tuple[Any, ...]


def statement_of(waiting: QuerySet[Any]) -> Statement:
    names = (column.removeprefix("-") for column in _COLUMNS)
    return Statement.of(waiting.annotate(rank=F("rank")).values_list(*names))


def _read(waiting: Statement, jobs: Collection[str] | None) -> list[_Entry]:
    if jobs:
        theirs = database.narrowed("jobs_queueentry", "job_uid")
        waiting = waiting.with_before_table(f"{theirs} AS", database.listed(jobs))
    row = database.gathered_rows(_COLUMNS)
    (found,) = waiting.answer(f"SELECT {row} FROM ({{}}) AS waiting")
    return list(map(tuple, orjson.loads(found)))


class _Followed(remembered.Follower):
    def __init__(self, statement: Statement) -> None:
        super().__init__()
        self._statement = statement
        self.entries = sorted(_read(statement, None))
        self._by_job: dict[str, list[_Entry]] = {}
        for entry in self.entries:
            self._by_job.setdefault(entry[_JOB], []).append(entry)

    def catch_up(self) -> None:
        # No hint names an entry that has no job.
        jobs = {"", *map(hints.uid_of, filter(hints.is_of_job, self.missed))}
        now = _read(self._statement, jobs)
        self.missed.clear()
        for entry in (each for job in jobs for each in self._by_job.pop(job, ())):
            del self.entries[bisect_left(self.entries, entry)]
        for entry in now:
            insort(self.entries, entry)
            self._by_job.setdefault(entry[_JOB], []).append(entry)


def ids_and_gpus(statement: Statement) -> list[list[Any]]:
    line = remembered.follower(statement, lambda: _Followed(statement))
    return [[each[_ID] for each in line.entries], [each[_GPUS] for each in line.entries]]
