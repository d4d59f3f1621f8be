"""A job's changes of state and people's actions on it, as one list."""

from dataclasses import dataclass
from datetime import datetime

from jobs.models import AuditEntry, Job


@dataclass(frozen=True)
class Moment:
    at: datetime
    message: str
    state: str = ""  # A change of state has these two,
    reason: str = ""
    action: str = ""  # and an action these three.
    user: str = ""
    outcome: str = ""


def timeline(job: Job) -> list[Moment]:
    """Oldest first."""
    actions = list(AuditEntry.objects.filter(uid=job.uid, cluster=job.cluster_id).order_by("id"))
    moments: list[Moment] = []
    for change in job.transitions.all():
        # The cluster's times are whole seconds, so they can seem earlier than the action that caused them.
        while (
            actions and actions[0].at <= change.seen_at and actions[0].at.replace(microsecond=0) <= change.at
        ):
            moments.append(_acted(actions.pop(0)))
        at = max(change.at, moments[-1].at) if moments else change.at
        moments.append(Moment(at, change.message, change.state, change.reason))
    return moments + [_acted(entry) for entry in actions]


def _acted(entry: AuditEntry) -> Moment:
    return Moment(entry.at, entry.message, action=entry.action, user=entry.username, outcome=entry.outcome)
