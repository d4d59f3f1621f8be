"""Each list as CSV. The columns have the names that REST gives them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Model, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone

from jobs.browse import runs
from jobs.browse.export_batches import batches
from jobs.browse.export_response import csv_response
from jobs.browse.lives import lives
from jobs.browse.pools import Balance, Pools
from jobs.browse.standing import standings
from jobs.formats.quantities import describe_amount
from jobs.models import Access, AuditEntry, Cluster, Job, PriorityClass, Queue, Schedule

Values = dict[str, object]

_OF_A_LIFE = ("gpu_hours", "cpu_hours", "wait_hours", "preemptions", "preempted_gpu_hours")


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: tuple[str, ...]
    # For each row of a batch, the columns that are not simply its fields.
    work_out: Callable[[Sequence[Any], Access], list[Values]] = lambda rows, access: [{} for _ in rows]


def download(
    rows: QuerySet[Any], access: Access, user_now: Callable[[], User | AnonymousUser] | None = None
) -> StreamingHttpResponse:
    """`rows` is already narrowed to what `access` may see, and ordered.

    It stops if those rights change. With `user_now`, it also stops when the token or sign-in goes.
    """

    def is_allowed() -> bool:
        user = user_now() if user_now else User.objects.filter(username=access.username).first()
        return user is not None and Access.of(user) == access.everywhere

    sheet = SHEETS[rows.model]
    filename = f"runyard-{sheet.name}-{timezone.now():%Y-%m-%d}.csv"
    return csv_response(filename, sheet.columns, _lines(sheet, rows, access), is_allowed)


def _lines(sheet: Sheet, rows: QuerySet[Any], access: Access) -> Iterator[list[object]]:
    clusters = dict(Cluster.objects.values_list("id", "name"))
    for batch in batches(rows):
        for row, values in zip(batch, sheet.work_out(batch, access), strict=True):
            values["cluster"] = clusters[row.cluster_id]
            yield [values[name] if name in values else getattr(row, name) for name in sheet.columns]


def _of_jobs(jobs: Sequence[Job], access: Access) -> list[Values]:
    found, lived = standings(jobs, access), lives(jobs)
    return [
        {
            "reason": standing.reason,
            "message": standing.message,
            "position": standing.place and standing.place.position,
            **{name: getattr(lived[job.id], name) for name in _OF_A_LIFE},
        }
        for job in jobs
        for standing in [found[job.uid]]
    ]


def _of_schedules(schedules: Sequence[Schedule], access: Access) -> list[Values]:
    return [
        {
            "state": each.state,
            "message": each.message,
            "next_run_at": each.next_run_at,
        }
        for each in runs.recent(schedules)
    ]


def _of_queues(queues: Sequence[Queue], access: Access) -> list[Values]:
    balances = {pool.queue.id: pool.balances for pool in Pools(access).all}
    return [{"quotas": "\n".join(map(_quota, balances.get(queue.id, ())))} for queue in queues]


def _quota(balance: Balance) -> str:
    used = describe_amount(balance.resource, balance.used)
    of = "" if balance.nominal is None else f" of {describe_amount(balance.resource, balance.nominal)}"
    return f"{balance.flavor} {balance.resource}: {used}{of}".strip()


SHEETS: dict[type[Model], Sheet] = {
    Job: Sheet(
        "jobs",
        (
            *("namespace", "name", "kind", "state", "reason", "message", "owner"),
            *("queue", "position", "priority", "priority_class", "gpus", "gpu_type", "cpus", *_OF_A_LIFE),
            *("created_at", "started_at", "finished_at", "deleted_at"),
            *("schedule_name", "schedule_uid", "api_version", "cluster", "uid"),
        ),
        _of_jobs,
    ),
    Schedule: Sheet(
        "schedules",
        (
            *("namespace", "name", "kind", "state", "message", "owner", "schedule", "words", "time_zone"),
            *("suspended", "concurrency_policy", "deadline", "job_kind", "gpus"),
            *("next_run_at", "last_scheduled_at", "created_at", "api_version", "cluster", "uid"),
        ),
        _of_schedules,
    ),
    Queue: Sheet(
        "queues",
        (
            *("namespace", "name", "kind", "system", "parent", "state", "message"),
            *("waiting", "admitted", "quotas", "cluster", "uid"),
        ),
        _of_queues,
    ),
    PriorityClass: Sheet("priority-classes", ("name", "kind", "value", "description", "cluster", "uid")),
    AuditEntry: Sheet(
        "audit",
        (
            *("at", "username", "via", "action", "namespace", "kind", "name"),
            *("before", "after", "outcome", "message", "cluster", "uid", "id"),
        ),
    ),
}
