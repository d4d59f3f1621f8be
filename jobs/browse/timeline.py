"""A job's changes of state, people's actions, warnings and the mirror's absences, as one list."""

import heapq
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter

from django.db.models import QuerySet

from jobs.models import Absence, AuditEntry, Job, WarningEvent

_READ_WARNINGS = 2000


@dataclass(frozen=True)
class Moment:
    at: datetime
    type: str  # state, action, warning or gap
    message: str
    state: str = ""
    reason: str = ""  # Of a state or a warning.
    action: str = ""
    user: str = ""
    outcome: str = ""
    before: str = ""
    after: str = ""
    subject: str = ""  # The first object that a warning was about.
    count: int = 1
    until: datetime | None = None  # The end of a gap, or a warning's last repeat.


def timeline(job: Job) -> list[Moment]:
    """Oldest first."""
    gaps = [
        Moment(gap.since, "gap", "Runyard was not watching, so changes may be missing.", until=gap.until)
        for gap in _absences(job)
    ]
    return list(heapq.merge(_changes_and_actions(job), _warnings(job), gaps, key=attrgetter("at")))


def _absences(job: Job) -> QuerySet[Absence]:
    during = Absence.objects.filter(cluster=job.cluster_id, until__gt=job.created_at).order_by("since")
    return during.filter(since__lte=job.finished_at) if job.finished_at else during


def _changes_and_actions(job: Job) -> list[Moment]:
    actions = list(AuditEntry.objects.filter(uid=job.uid, cluster=job.cluster_id).order_by("id"))
    moments: list[Moment] = []
    for change in job.transitions.all():
        # The cluster's times are whole seconds, so they can seem earlier than the action that caused them.
        while (
            actions and actions[0].at <= change.seen_at and actions[0].at.replace(microsecond=0) <= change.at
        ):
            moments.append(_acted(actions.pop(0)))
        at = max(change.at, moments[-1].at) if moments else change.at
        moments.append(Moment(at, "state", change.message, change.state, change.reason))
    return moments + [_acted(entry) for entry in actions]


def _acted(entry: AuditEntry) -> Moment:
    said = {name: getattr(entry, name) for name in ("action", "outcome", "before", "after")}
    return Moment(entry.at, "action", entry.message, user=entry.username, **said)


def _warnings(job: Job) -> list[Moment]:
    """Once for all the pods that were told the same thing."""
    warnings = WarningEvent.objects.about([job.uid], job.cluster_id).filter(namespace=job.namespace)
    same: dict[tuple[str, str], Moment] = {}
    for each in reversed(warnings.order_by("-first_at", "-id")[:_READ_WARNINGS]):
        first = Moment(
            each.first_at, "warning", each.message, reason=each.reason, subject=each.subject_name, count=0
        )
        key = each.reason, each.message
        known = same.get(key, first)
        same[key] = replace(
            known, count=known.count + each.count, until=max(known.until or known.at, each.last_at)
        )
    return list(same.values())
