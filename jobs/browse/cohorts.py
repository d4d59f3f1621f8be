"""Finds a query's first jobs cohort by cohort, from one index that has all that a list is filtered by."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet, Sum
from django.db.models.expressions import RawSQL

from jobs import database
from jobs.browse import conditions
from jobs.browse.candidates import Candidates
from jobs.browse.index_hints import through
from jobs.models import Cohort, Job, Tally

Rows = QuerySet[Any, Any]

FIELDS = (*Cohort.BY, "cluster")
COVERED = next(set(each.fields) for each in Job._meta.indexes if each.name == "job_by_cohort")
_TALLIED = (*Tally.BY, "cluster")
_COHORTS_IN_A_TALLY = 10  # About.
_COLUMNS = [f"{name}_id" if name == "cluster" else name for name in FIELDS]


class Size(NamedTuple):
    cohorts: int
    jobs: int


def sizes(rows: Rows, order: str) -> dict[Any, Size]:
    """For each value that they have of a cohort's field, in its order. The tallies are fewer to add up."""
    field, where = order.removeprefix("-"), rows.query.where
    is_tallied = field in _TALLIED and conditions.on(where, _TALLIED) == conditions.on(where, FIELDS)
    groups, each = (_of(rows, Tally), _COHORTS_IN_A_TALLY) if is_tallied else (_of(rows), 1)
    sums = groups.values_list(field).annotate(Count("jobs"), Sum("jobs")).order_by(order)
    return {value: Size(min(count * each, jobs), jobs) for value, count, jobs in sums}


def total(some: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(Size(0, 0), *some, strict=True)))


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


def _of(rows: Rows, model: type[Cohort | Tally] = Cohort) -> Rows:
    return model.objects.filter(*conditions.on(rows.query.where, FIELDS), jobs__gt=0)
