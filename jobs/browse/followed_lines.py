"""Keeps a line in order by reading only the entries of the jobs that have changed. Only the hub can."""

from bisect import bisect_left, insort
from collections.abc import Collection
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models import QuerySet

from jobs import database, hints
from jobs.browse import remembered


class _Entry(NamedTuple):
    """They sort as the line does."""

    lateness: int
    in_line_since: str
    uid: str
    id: int
    gpus: int
    job_uid: str


class Statement(NamedTuple):
    sql: str
    params: tuple[Any, ...]

    @classmethod
    def of(cls, waiting: QuerySet[Any]) -> "Statement":
        sql, params = waiting.values_list("priority", *_Entry._fields[1:]).query.sql_with_params()
        return cls(sql, tuple(params))

    def read(self, jobs: Collection[str] | None) -> list[_Entry]:
        row = database.gathered_rows(["-priority", *_Entry._fields[1:]])
        sql, params = self
        if jobs:
            sql = sql.replace(" FROM ", f" FROM {database.narrowed('jobs_queueentry', 'job_uid')} AS ", 1)
            params = (database.listed(jobs), *params)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {row} FROM ({sql}) AS waiting", params)
            return list(map(_Entry._make, orjson.loads(cursor.fetchone()[0])))


class _Followed(remembered.Follower):
    def __init__(self, statement: Statement) -> None:
        super().__init__()
        self._statement = statement
        self.entries = sorted(statement.read(None))
        self._by_job: dict[str, list[_Entry]] = {}
        for entry in self.entries:
            self._by_job.setdefault(entry.job_uid, []).append(entry)

    def catch_up(self) -> None:
        # No hint names an entry that has no job.
        jobs = {"", *map(hints.uid_of, filter(hints.is_of_job, self.missed))}
        now = self._statement.read(jobs)
        self.missed.clear()
        for entry in (each for job in jobs for each in self._by_job.pop(job, ())):
            del self.entries[bisect_left(self.entries, entry)]
        for entry in now:
            insort(self.entries, entry)
            self._by_job.setdefault(entry.job_uid, []).append(entry)


def ids_and_gpus(statement: Statement) -> list[list[Any]]:
    line = remembered.follower(statement, lambda: _Followed(statement))
    line.catch_up()
    return [[each.id for each in line.entries], [each.gpus for each in line.entries]]
