"""Reads the first few jobs of any filter in any order, without reading all of history.

There are two ways: walk an index that has the order until enough rows match, or take the rows of the
narrowest condition and sort them. Neither database can tell which is quicker when filters go together, so
each gets a moment to try its own way. After that PostgreSQL takes the two in turns. On SQLite the conditions
are measured, and a walk is given as long as the sort would take. Every way gives the same rows.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import connection
from django.db.models import QuerySet

from jobs import database
from jobs.browse import conditions, trials
from jobs.browse.index_hints import through
from jobs.models import Job, Tally

Rows = QuerySet[Any, Any]
Answer = TypeVar("Answer")

TRIAL_ROWS = 2000
_PROBED_ROWS = (12_000, 100_000, 10**9)
_TURNS = ((50, True), (1500, False))  # Milliseconds, and whether PostgreSQL may walk.
_WHOLE = [each for each in Job._meta.indexes if not each.condition]
_BY_AGE = {each.name for each in _WHOLE if each.fields[1:] == ["created_at"]}


def first(rows: Rows, most: int) -> list[Any]:
    """`list(rows[:most])`, for rows that are ordered by names of fields."""
    return _read(rows, most, list)


def count(rows: Rows, most: int) -> int:
    return _read(rows.order_by(), most, QuerySet.count)


def values(rows: Rows, field: str, most: int) -> list[Any]:
    """Of any `most` of the rows."""
    return _read(rows.order_by(), most, lambda some: database.columns(some, field)[0])


def is_broad(rows: Rows) -> bool:
    """Whether SQLite has only conditions that many jobs meet, and may read many for each that it finds."""
    ways = [] if database.is_shared() else conditions.narrowings(rows.query.where)
    sizes = [way.size(_PROBED_ROWS[0]) for way in ways if not way.scans]
    return min(sizes, default=0) == _PROBED_ROWS[0]


def _read(rows: Rows, most: int, read: Callable[[Rows], Answer]) -> Answer:
    if rows.model is not Job:
        return read(rows[:most])
    order = str(next(iter(rows.query.order_by), "created_at")).removeprefix("-")
    if database.is_shared():
        return _on_postgresql(_only_groups_that_exist(rows, order)[:most], read)
    return _on_sqlite(rows, order, most, read)


def _on_postgresql(rows: Rows, read: Callable[[Rows], Answer]) -> Answer:
    if connection.in_atomic_block or len(rows.query.where) < 2:  # The one condition is the cluster.
        return read(rows)
    for milliseconds, walk in _TURNS:
        with trials.on_postgresql(milliseconds, walk=walk):
            return read(rows.all())
    return read(rows)


def _on_sqlite(rows: Rows, order: str, most: int, read: Callable[[Rows], Answer]) -> Answer:
    with trials.on_sqlite(TRIAL_ROWS + 2 * most):
        return read(rows[:most])
    rows = _only_groups_that_exist(rows, order)
    if rows.query.is_empty() or not (ways := conditions.narrowings(rows.query.where)):
        return read(rows[:most])
    for probed in _PROBED_ROWS:
        narrowest = probed
        for way in list(ways):
            if (size := way.size(narrowest)) < narrowest:
                narrowest, ways = size, [way, *(each for each in ways if each is not way)]
        is_measured, index = narrowest < probed, _walkable(order, ways)
        if index == ways[0].index and is_measured:
            return read(through(index, rows)[:most])
        # With no order to keep there is no sort to save.
        if index and narrowest > TRIAL_ROWS and (rows.ordered or not is_measured):
            with trials.on_sqlite(narrowest):
                return read(through(index, rows)[:most])
        if is_measured:
            break
    # Only ids are sorted, since whole rows are wide.
    ids = through(None, rows).filter(id__in=ways[0].ids()).values("id")[:most]
    return read(through(None, rows).filter(id__in=ids)[:most])


def _only_groups_that_exist(rows: Rows, order: str) -> Rows:
    """Filters go together: a walk by owner would pass every job of those who never use the namespace."""
    if not (tallied := conditions.on(rows.query.where, Tally.BY)):
        return rows
    groups = Tally.objects.filter(*tallied, jobs__gt=0)
    if order in Tally.BY:
        return rows.filter(**{f"{order}__in": list(groups.values_list(order, flat=True).distinct())})
    return rows if groups.exists() else rows.none()


def _walkable(order: str, ways: list[conditions.Narrowing]) -> str | None:
    """By age, that of the narrowest condition that has one."""
    if order == "created_at":
        return next((way.index for way in ways if way.index in _BY_AGE), "job_newest")
    return next((each.name for each in _WHOLE if each.fields[0] == order), None)
