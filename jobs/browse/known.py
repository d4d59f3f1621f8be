"""What is known of all jobs without reading them, which turns a filter into one that an index can answer."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from django.db import connection

from jobs import database
from jobs.models import Job

# The reasons are found by stepping through their index from each to the next.
_VOCABULARY = """
    WITH RECURSIVE reasons(word) AS (
        SELECT MIN(reason) FROM jobs_job WHERE reason > ''
        UNION ALL
        SELECT (SELECT MIN(reason) FROM jobs_job WHERE reason > word AND reason > '')
        FROM reasons WHERE word IS NOT NULL
    )
    SELECT 'reason', word FROM reasons WHERE word IS NOT NULL
""" + "".join(
    f" UNION ALL SELECT DISTINCT '{field}', {field} FROM jobs_tally"
    for field in ("namespace", "owner", "kind", "queue")
)


def vocabulary() -> dict[str, list[str]]:
    """Every value of the searched fields that have few."""
    found = defaultdict(list)
    with connection.cursor() as cursor:
        for field, value in cursor.execute(_VOCABULARY).fetchall():
            found[field].append(value)
    return found


def earliest_creation(finished: datetime) -> datetime:
    """Of a job that finished then or later."""
    return _before(finished, max(_lifetime("MAX"), 0) + 1)


def latest_creation(finished: datetime) -> datetime:
    """Of a job that finished by then. One restored from a backup can finish before it was created."""
    return _before(finished, min(_lifetime("MIN"), 0) - 1)


def oldest_unfinished() -> datetime | None:
    unfinished = Job.objects.filter(finished_at=None).order_by("finished_at", "created_at")
    return unfinished.values_list("created_at", flat=True).first()


def _lifetime(extreme: str) -> float:
    """In seconds, spelt exactly as in the index `job_lifetime`."""
    seconds = (
        f"EXTRACT(EPOCH FROM {extreme}(finished_at - created_at))"
        if database.is_shared()
        else f"{extreme}(julianday(finished_at) - julianday(created_at)) * 86400"
    )
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {seconds} FROM jobs_job WHERE finished_at IS NOT NULL")
        return float(cursor.fetchone()[0] or 0)


def _before(moment: datetime, seconds: float) -> datetime:
    try:
        return moment - timedelta(seconds=seconds)
    except OverflowError:
        return datetime.min.replace(tzinfo=UTC) if seconds > 0 else datetime.max.replace(tzinfo=UTC)
