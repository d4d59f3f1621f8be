"""Tells which of a few changed jobs belong on each of many pages, without reading any of their lists."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from jobs import database
from jobs.database import Statement

_AT_ONCE = 100  # Each is a column of one answer.
_MOST_PARAMETERS = 300  # SQLite takes 32,766 in a statement.


def of(jobs: QuerySet[Any, Any]) -> Statement | None:
    """For the UIDs of the changed jobs that a page should show.

    None for a list that is empty for good, or too intricate. That one waits for its turn.
    """
    try:
        among = Statement.of(jobs.order_by().values("uid")).with_before_table("changed AS")
    except EmptyResultSet:
        return None
    if len(among.params) > _MOST_PARAMETERS:
        return None
    return Statement(f"(SELECT {database.gathered('uid')} FROM ({among.sql}) AS found)", among.params)


def holding(windows: Sequence[Statement], uids: Collection[str]) -> list[set[str]]:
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
