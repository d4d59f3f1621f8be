"""What is known of all jobs without reading them, which turns a filter into one that an index can answer."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from math import inf
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Model, Q, QuerySet

from jobs import database, hints
from jobs.browse import candidates, conditions, remembered
from jobs.models import Job

_LATER = {"started_at", "finished_at"}


def _stepping(table: str, column: str) -> str:
    """Finds the values by stepping through their index from each to the next. It leaves out the empty one."""
    return f"""
        WITH RECURSIVE found(word) AS (
            SELECT MIN({column}) FROM {table} WHERE {column} > ''
            UNION ALL
            SELECT (SELECT MIN({column}) FROM {table} WHERE {column} > word AND {column} > '')
            FROM found WHERE word IS NOT NULL
        )
        SELECT '{column}', word FROM found WHERE word IS NOT NULL
    """


_VOCABULARY = _stepping("jobs_job", "reason") + "".join(
    f" UNION ALL SELECT DISTINCT '{field}', {field} FROM jobs_tally"
    for field in ("namespace", "owner", "kind", "queue")
)


def values_of(model: type[Model], field: str) -> list[str]:
    """Of a field that has few, and an index."""
    with connection.cursor() as cursor:
        return [value for _, value in cursor.execute(_stepping(model._meta.db_table, field)).fetchall()]


@remembered.until()
def vocabulary() -> dict[str, list[str]]:
    """Every value of the searched fields that have few."""
    found = defaultdict(list)
    with connection.cursor() as cursor:
        for field, value in cursor.execute(_VOCABULARY).fetchall():
            found[field].append(value)
    return found


@remembered.until()
def is_in_a_name(word: str) -> bool:
    """It may say so wrongly, but never denies it wrongly."""
    return all(each.exist() for each in candidates.named([word]))


def earliest_creation(finished: datetime) -> datetime:
    """Of a job that finished then or later."""
    return _shifted(finished, -_lags("finished_at")[1])


def latest_creation(finished: datetime) -> datetime:
    """Of a job that finished by then. One restored from a backup can finish before it was created."""
    return _shifted(finished, -_lags("finished_at")[0])


def bounded(rows: QuerySet[Any, Any], field: str) -> QuerySet[Any, Any]:
    """The same rows, with the bounds that their creation sets on a later time, to keep a walk short."""
    where = rows.query.where
    created = conditions.bounds(where, "created_at")
    has_it = any(conditions.bounds(where, field)) or Q(**{f"{field}__isnull": False}) in conditions.on(
        where, [field]
    )
    if not (field in _LATER and has_it and any(created)):
        return rows
    limits = zip(("gte", "lte"), created, _lags(field), strict=True)
    return rows.filter(**{f"{field}__{side}": _shifted(at, lag) for side, at, lag in limits if at})


class Extent(NamedTuple):
    jobs: int
    oldest: float  # When they were created, in Unix seconds.
    newest: float

    def share(self, since: datetime | None, until: datetime | None) -> float:
        """Of the jobs created in that time, roughly."""
        if not (since or until) or self.newest <= self.oldest:
            return 1
        start = max(self.oldest, since.timestamp() if since else -inf)
        end = min(self.newest, until.timestamp() if until else inf)
        return max(0, end - start) / (self.newest - self.oldest)


@remembered.until(hints.CLUSTER)
def extent() -> Extent:
    """Only for choosing a way to read, so it may be a little old."""
    seconds = "EXTRACT(EPOCH FROM {})" if database.is_shared() else "(julianday({}) - 2440587.5) * 86400"
    times = (f"(SELECT {seconds.format(f'{end}(created_at)')} FROM jobs_job)" for end in ("MIN", "MAX"))
    found = database.Statement(f"SELECT (SELECT SUM(jobs) FROM jobs_tally), {', '.join(times)}").answer()
    return Extent(*(int(each or 0) for each in found))


@remembered.until()
def oldest_unfinished() -> datetime | None:
    unfinished = Job.objects.filter(finished_at=None).order_by("finished_at", "created_at")
    return unfinished.values_list("created_at", flat=True).first()


@remembered.until()
def _lags(field: str) -> tuple[float, float]:
    """The least and the most seconds from a job's creation to that time, with one to spare."""
    # Spelt exactly as in the indexes `job_lifetime` and `job_wait`.
    seconds = (
        "EXTRACT(EPOCH FROM {}({field} - created_at))"
        if database.is_shared()
        else "{}(julianday({field}) - julianday(created_at)) * 86400"
    )
    each = f"(SELECT {seconds} FROM jobs_job WHERE {{field}} IS NOT NULL)"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {each.format('MIN', field=field)}, {each.format('MAX', field=field)}")
        least, most = (float(lag or 0) for lag in cursor.fetchone())
    return min(least, 0) - 1, max(most, 0) + 1


def _shifted(moment: datetime, seconds: float) -> datetime:
    try:
        return moment + timedelta(seconds=seconds)
    except OverflowError:
        return datetime.min.replace(tzinfo=UTC) if seconds < 0 else datetime.max.replace(tzinfo=UTC)
