"""What a schedule and its runs say about themselves."""

from dataclasses import dataclass
from datetime import datetime

from jobs.formats import cron
from jobs.formats.objects import Json, dig, text, timestamp
from jobs.kinds import copies
from jobs.kinds.base import owner_of
from jobs.kinds.facts import Facts, identity, sentence
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.schedules import plan
from jobs.schedules.kinds import CRON, MANUAL_FIELD, SCHEDULE_KINDS, SLOT_ANNOTATIONS


@dataclass(frozen=True, kw_only=True)
class ScheduleFacts(Facts):
    api_version: str
    kind: str
    owner: str
    schedule: str
    time_zone: str  # Empty where it is the controller's own.
    suspended: bool
    concurrency_policy: str
    deadline: datetime | None
    job_kind: str
    gpus: int
    problem: str
    last_scheduled_at: datetime | None
    settled_until: datetime  # No slot up to then is still to be started.
    due_at: datetime | None  # For our controller, if it is in charge.
    manifest: Json


def read_schedule(schedule: Json) -> ScheduleFacts:
    kind = SCHEDULE_KINDS[key_of(schedule)]
    (expression, zone), job = kind.when(schedule), kind.job_of(schedule)
    job_kind, policy = JOB_KINDS.get(key_of(job)), text(schedule, "spec", "concurrencyPolicy")
    return ScheduleFacts(
        **identity(schedule),
        api_version=text(schedule, "apiVersion"),
        kind=kind.kind,
        owner=owner_of(schedule),
        schedule=expression[: cron.LONGEST + 1],
        time_zone=zone[:100],
        suspended=dig(schedule, *kind.suspend_field) is True,
        concurrency_policy=policy if policy in ("Forbid", "Replace") else "Allow",
        deadline=timestamp(schedule, "spec", "deadline"),
        job_kind=job["kind"],
        gpus=job_kind.gpus(job) if job_kind else 0,
        problem=_unreadable(expression, zone),
        last_scheduled_at=timestamp(schedule, "status", "lastScheduleTime"),
        settled_until=plan.settled_until(schedule),
        due_at=plan.due_at(schedule) if kind is CRON else None,
        manifest=copies.for_storage(schedule),
    )


def slot_of(run: Json) -> datetime | None:
    """None for one that a person started. KubeDL does not say, but starts a run within its slot."""
    if text(run, *MANUAL_FIELD):
        return None
    named = (timestamp(run, "metadata", "annotations", key) for key in SLOT_ANNOTATIONS)
    return next(filter(None, named), timestamp(run, "metadata", "creationTimestamp"))


def _unreadable(expression: str, zone: str) -> str:
    try:
        cron.usable(expression, zone)
    except ValueError as error:
        return sentence(str(error))
    return ""
