"""Finds a query's first jobs cohort by cohort, from one index that has all that a list is filtered by."""

from typing import Any, NamedTuple

from django.db.models import Count, QuerySet, Sum
from django.db.models.expressions import RawSQL

from jobs import database
from jobs.browse import conditions
from jobs.browse.candidates import Candidates
from jobs.browse.index_hints import through
from jobs.models import Cohort, Job

Rows = QuerySet[Any, Any]

FIELDS = (*Cohort.BY, "cluster")
COVERED = next(set(each.fields) for each in Job._meta.indexes if each.name == "job_by_cohort")
_COLUMNS = [f"{name}_id" if name == "cluster" else name for name in FIELDS]


class Size(NamedTuple):
    cohorts: int
    jobs: int


def size(rows: Rows) -> Size:
    return Size(**_of(rows).aggregate(cohorts=Count("*"), jobs=Sum("jobs", default=0)))


def sizes_by(order: str, rows: Rows) -> dict[Any, Size]:
    """For each value that they have of a field, in its order."""
    sums = _of(rows).values_list(order.removeprefix("-")).annotate(Count("jobs"), Sum("jobs"))
    return {value: Size(*size) for value, *size in sums.order_by(order)}


def first(rows: Rows, most: int) -> Candidates:
    """Exactly those of `rows[:most]`."""
    groups, values = _of(rows).values(*_COLUMNS).query.sql_with_params()
    order = [str(each) for each in rows.query.order_by]
    same = {name: RawSQL(f"cohort.{name}", ()) for name in _COLUMNS}
    members = conditions.without(rows, FIELDS).filter(**same)
    if not database.is_shared():
        # In a cross join SQLite leaves a cohort as soon as its next job is past the last one wanted.
        sql, params = through("job_by_cohort", members).values("id")[:most].query.sql_with_params()
        return Candidates(
            sql.replace(" FROM ", f" FROM ({groups}) AS cohort CROSS JOIN ", 1), (*values, *params)
        )
    keys = dict.fromkeys(["id", *(each.removeprefix("-") for each in order)])
    sql, params = members.values(*keys)[:most].query.sql_with_params()
    merged = ", ".join(f"job.{each.removeprefix('-')}{' DESC' * each.startswith('-')}" for each in order)
    return Candidates(
        f"SELECT job.id FROM ({groups}) AS cohort, LATERAL ({sql}) AS job "
        f"{merged and f'ORDER BY {merged}'} LIMIT {most:d}",
        (*values, *params),
    )


def _of(rows: Rows) -> Rows:
    return Cohort.objects.filter(*conditions.on(rows.query.where, FIELDS), jobs__gt=0)
