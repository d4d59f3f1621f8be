"""Reads the failures on a node from their own index, which has nearly all that a list asks about.

They are few, but spread over all of history, so each row would be on another page of the table.
"""

from collections import Counter
from typing import Any

from django.db.models import QuerySet

from jobs import database
from jobs.browse import conditions, trials
from jobs.browse.candidates import Candidates
from jobs.browse.index_hints import through

Rows = QuerySet[Any, Any]


def is_asked(rows: Rows) -> bool:
    return "failed_node" in conditions.fixed(rows.query.where)


def first(rows: Rows, most: int) -> list[Any]:
    order = [str(each) for each in rows.query.order_by]
    found = _all(rows, "id", *(each.removeprefix("-") for each in order))
    sql = f"SELECT id FROM ({found.sql}) AS job {database.order_by('job', order)} LIMIT {most:d}"
    with trials.tuned():
        return list(Candidates(sql, found.params).among(rows))


def states(rows: Rows) -> Counter[str]:
    with trials.tuned():
        return _all(rows, "state").counted("state")


def _all(rows: Rows, *columns: str) -> database.Statement:
    """The limit keeps PostgreSQL from walking the order instead."""
    rows = through("job_with_failed_node", rows.order_by())
    if not database.is_shared():  # In its own words: INDEXED BY is checked before the parameters are known.
        rows = rows.extra(where=["failed_node > ''"])
    return database.Statement.of(rows.values(*dict.fromkeys(columns))[: 2**31])
