"""Reads a query's jobs cohort by cohort, from one index that has nearly all that a list is filtered by."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, QuerySet, Sum
from django.db.models.expressions import RawSQL

from jobs import database
from jobs.browse import conditions, known, trials
from jobs.browse.candidates import FOR_A_ROW, Candidates
from jobs.browse.index_hints import through
from jobs.database import Statement
from jobs.models import Cohort, Job, Profile, Tally, tallies

Rows = QuerySet[Any, Any]
Counts = type[tallies.Count]

FIELDS = (*Cohort.BY, "cluster")
_COLUMNS = [*Cohort.BY, "cluster_id"]
_COVERED = next(set(each.fields) for each in Job._meta.indexes if each.name == "job_by_cohort")
_INDEXES = {  # Of the table of cohorts, the narrowest first.
    "owner": "cohort_by_owner",
    "namespace": "cohort_by_namespace",
    "state": "sqlite_autoindex_jobs_cohort_1",
}
_COHORTS_IN: dict[Counts, int] = {Tally: 15, Profile: 8, Cohort: 1}  # About.
# In milliseconds.
_FOR_A_COHORT = {"sqlite": 0.005, "postgresql": 0.008}
_FOR_THE_TABLE = 4 / 10**6  # To read all cohorts, for each job that there is.
_FOR_AN_ENTRY = {"sqlite": 0.0005, "postgresql": 0.0007}


class Size(NamedTuple):
    cohorts: int
    jobs: int


def total(some: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(Size(0, 0), *some, strict=True)))


def size(rows: Rows) -> Size:
    """As far as the conditions on a cohort's fields tell."""
    model = _fewest(rows)
    count, jobs = Statement.of(_groups(rows, model).values("jobs")).answer(
        "SELECT COUNT(*), COALESCE(SUM(jobs), 0) FROM ({}) AS found"
    )
    return _size(model, count, jobs)


def sizes(rows: Rows, order: str) -> dict[Any, Size]:
    """For each value that they have of a cohort's field, in its order."""
    model = _fewest(rows, field := order.removeprefix("-"))
    sums = _groups(rows, model).values_list(field).annotate(Count("jobs"), Sum("jobs"))
    return {value: _size(model, count, jobs) for value, count, jobs in sums.order_by(order)}


def cost(rows: Rows, size: Size, extent: known.Extent, most: int | None = None) -> float:
    """Of finding the first few or all of them, in milliseconds."""
    where, order = rows.query.where, {str(each).removeprefix("-") for each in rows.query.order_by}
    named = conditions.named(where)
    jobs = size.jobs * extent.share(*conditions.bounds(where, "created_at"))
    if most and named | order <= {*FIELDS, "created_at", "id"}:  # Each cohort is left early.
        jobs = min(jobs, size.cohorts * most)
    for_a_job = _FOR_AN_ENTRY[connection.vendor] if named <= _COVERED else FOR_A_ROW
    finding = 0 if conditions.fixed(where).intersection(_INDEXES) else extent.jobs * _FOR_THE_TABLE
    return finding + size.cohorts * _FOR_A_COHORT[connection.vendor] + jobs * for_a_job


def first(rows: Rows, most: int) -> Candidates:
    """Exactly those of `rows[:most]`."""
    order = [str(each) for each in rows.query.order_by]
    keys = dict.fromkeys(["id", *(each.removeprefix("-") for each in order)])
    if not database.is_shared():
        return Candidates(**vars(_joined(rows, _members(rows).values("id")[:most])))
    found = _joined(rows, _members(rows).values(*keys)[:most], "job.id")
    return Candidates(f"{found.sql} {database.order_by('job', order)} LIMIT {most:d}", found.params)


def states(rows: Rows, most: int | None = None) -> Counter[str]:
    """Of all of them, or of any `most`."""
    found = _joined(rows, _members(rows.order_by()).values("state"), "job.state")
    some = f"{found.sql} LIMIT {most:d}" if most else found.sql
    with trials.tuned():
        return Statement(some, found.params).counted("state")


def _members(rows: Rows) -> Rows:
    # The plus keeps SQLite from seeking by a condition on the cohorts in place of the cohort's own value.
    same = {name: RawSQL(f"{'+' * (not database.is_shared())}cohort.{name}", ()) for name in _COLUMNS}
    return through("job_by_cohort", conditions.without(rows, FIELDS).filter(**same))


def _joined(rows: Rows, members: Rows, column: str = "") -> Statement:
    groups, jobs = Statement.of(_groups(rows, Cohort).values(*_COLUMNS)), Statement.of(members)
    if database.is_shared():  # The offset keeps it a loop over the cohorts.
        sql = f"SELECT {column} FROM ({groups.sql}) AS cohort, LATERAL ({jobs.sql} OFFSET 0) AS job"
        return Statement(sql, groups.params + jobs.params)
    # In a cross join SQLite leaves a cohort as soon as its next job is past the last one wanted.
    return jobs.with_before_table(f"({groups.sql}) AS cohort CROSS JOIN", *groups.params)


def _fewest(rows: Rows, *also: str) -> Counts:
    """The smallest table that knows every condition that the cohorts know."""
    named = {*also, *conditions.named(conditions.only(rows.query.where, FIELDS))} - {"cluster"}
    return next(model for model in tallies.COUNTS if named.issubset(model.BY))


def _size(model: Counts, groups: int, jobs: int) -> Size:
    return Size(min(groups * _COHORTS_IN[model], jobs), jobs)


def _groups(rows: Rows, model: Counts) -> Rows:
    groups = model._default_manager.filter(*conditions.on(rows.query.where, FIELDS), jobs__gt=0)
    # SQLite would walk a whole index for its order, and look up each row.
    fixed = conditions.fixed(rows.query.where)
    index = next((index for field, index in _INDEXES.items() if field in fixed), None)
    return through(index, groups) if model is Cohort else groups
