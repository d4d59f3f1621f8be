"""Which rows are worth telling someone about, and what they say."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import OuterRef, Subquery

from jobs.kinds.facts import PREEMPTIONS, State
from jobs.models import Gap, Job, Schedule, Transition
from jobs.notifications.imports import Imports
from jobs.notifications.models import Occasion

_OUTCOMES: dict[str, Occasion] = {State.FAILED: Occasion.FAILED, State.SUCCEEDED: Occasion.FINISHED}


@dataclass(frozen=True)
class Event:
    subject: Job | Schedule
    occasions: tuple[Occasion, ...]  # The gravest first: a preemption can also fail a job.
    instance: str  # Tells it from the subject's other events of the same occasion.
    cause: str
    at: datetime
    seen_at: datetime

    @property
    def key(self) -> str:
        return f"{self.subject.cluster_id}/{self.subject.uid}/{self.occasions[0]}/{self.instance}"


def of_transitions(ids: list[int]) -> Iterator[Event]:
    imports = Imports()
    earlier = Transition.objects.filter(job=OuterRef("job"), id__lt=OuterRef("id")).order_by("-id")
    rows = Transition.objects.filter(id__in=ids).annotate(before=Subquery(earlier.values("state")[:1]))
    telling = rows.filter(state__in=_OUTCOMES) | rows.filter(reason__in=PREEMPTIONS)
    for row in telling.select_related("job__cluster"):
        job = row.job
        # A first sighting is news if the job came and went while we were away, or between two looks.
        if not (row.before or imports.is_news(job, min(row.at, row.seen_at))):
            continue
        # An operator can take a failure back, as when it restarts an evicted job.
        occasions = (
            [_OUTCOMES[row.state]] if row.state in _OUTCOMES and row.before != row.state == job.state else []
        )
        if row.reason in PREEMPTIONS and row.before in (State.RUNNING, State.PENDING):
            occasions.append(Occasion.PREEMPTED)
        if occasions:
            latest = job if row.state in _OUTCOMES and job.state == row.state else row
            cause = latest.message or latest.reason
            yield Event(job, tuple(occasions), row.at.isoformat(), cause, row.at, row.seen_at)


def of_gaps(ids: list[int]) -> Iterator[Event]:
    imports = Imports()
    for gap in Gap.objects.filter(id__in=ids).select_related("schedule__cluster").order_by("id"):
        if gap.state == "Missed" and imports.is_news(gap.schedule, gap.last):
            cause = gap.reason + (f" {gap.slots:,} runs in a row were missed." if gap.slots > 1 else "")
            yield Event(gap.schedule, (Occasion.MISSED,), gap.first.isoformat(), cause, gap.first, gap.last)


def of_obstacle(job: Job, obstacle_id: int, now: datetime) -> Event:
    return Event(job, (Occasion.CANNOT_START,), str(obstacle_id), job.message or job.reason, now, now)
