"""Tells which of a few changed jobs belong on each of many pages, without reading any of their lists."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from jobs import database

_AT_ONCE = 100  # Each is a column of one answer.
_MOST_PARAMETERS = 300  # SQLite takes 32,766 in a statement.


class Window(NamedTuple):
    """A statement for the UIDs of the changed jobs that a page should show."""

    sql: str
    params: tuple[Any, ...]


def of(jobs: QuerySet[Any, Any]) -> Window | None:
    """None for a list that is empty for good, or too intricate. That one waits for its turn."""
    try:
        sql, params = jobs.order_by().values("uid").query.sql_with_params()
    except EmptyResultSet:
        return None
    if len(params) > _MOST_PARAMETERS:
        return None
    among = sql.replace('FROM "jobs_job"', 'FROM changed AS "jobs_job"', 1)
    return Window(f"(SELECT {database.gathered('uid')} FROM ({among}) AS found)", tuple(params))


def holding(windows: Sequence[Window], uids: Collection[str]) -> list[set[str]]:
    """For each window, those of these jobs that belong in it."""
    changed, found = database.narrowed("jobs_job", "uid"), []
    for start in range(0, len(windows), _AT_ONCE):
        some = windows[start : start + _AT_ONCE]
        with connection.cursor() as cursor:
            cursor.execute(
                f"WITH changed AS {changed} SELECT {', '.join(each.sql for each in some)}",
                [database.listed(uids), *(param for each in some for param in each.params)],
            )
            found += [set(orjson.loads(each)) for each in cursor.fetchone()]
    return found
