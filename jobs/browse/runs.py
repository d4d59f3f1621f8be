"""How a schedule's runs have gone."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from django.db.models import Count, OuterRef, Q, Subquery
from django.utils import timezone

from jobs.kinds.facts import EPOCH, State
from jobs.models import Gap, Job, Schedule
from jobs.schedules import plan

RECENT = 10
_LATE = timedelta(minutes=1)
_AT_ONCE = 200  # SQLite bounds the depth of an expression.
_COLUMNS = (
    "uid",
    "name",
    "state",
    "schedule_uid",
    "namespace",
    "slot_at",
    "created_at",
    "started_at",
    "finished_at",
)


@dataclass
class Recent:
    schedule: Schedule
    runs: list[Job] = field(default_factory=list)  # Oldest first.
    gap: Gap | None = None  # If nothing has run since.

    @property
    def problem(self) -> str:
        return self.schedule.problem or (
            plan.why_not_run(self.schedule.manifest) if self.schedule.is_ours else ""
        )

    @property
    def state(self) -> str:
        schedule, now = self.schedule, timezone.now()
        if schedule.deleted_at:
            return "Deleted"
        if self.problem:
            return "Invalid"
        if schedule.suspended:
            return "Suspended"
        if schedule.deadline and schedule.deadline < now:
            return "Ended"
        stuck = schedule.is_ours and EPOCH < (schedule.due_at or now) < now - _LATE
        return "Overdue" if stuck or (self.gap and self.gap.state == "Missed") else "Active"

    @property
    def message(self) -> str:
        return self.problem or (
            self.gap.reason
            if self.gap and self.state in ("Overdue", "Active") and self.gap.reason != plan.SUSPENDED
            else ""
        )

    @property
    def usual_length(self) -> timedelta | None:
        lengths = [
            run.finished_at - run.started_at
            for run in self.runs
            if run.state == State.SUCCEEDED and run.started_at and run.finished_at
        ]
        return (
            timedelta(seconds=statistics.median(each.total_seconds() for each in lengths))
            if lengths
            else None
        )


def recent(schedules: Sequence[Schedule]) -> list[Recent]:
    """In a few queries, none of which reads more of a long history than it returns."""
    found = {each.uid: Recent(each) for each in schedules}
    for start in range(0, len(schedules), _AT_ONCE):
        newest = Job.objects.filter(schedule_uid=OuterRef("uid")).order_by("-created_at").values("created_at")
        last_gap = Gap.objects.filter(schedule=OuterRef("id")).order_by("-first").values("id")
        some = Schedule.objects.filter(id__in=[each.id for each in schedules[start : start + _AT_ONCE]])
        bounds = list(some.values_list("uid", Subquery(newest[RECENT - 1 : RECENT]), Subquery(last_gap[:1])))
        since = reduce(
            or_, (Q(schedule_uid=uid, created_at__gte=oldest or EPOCH) for uid, oldest, _ in bounds)
        )
        for run in sorted(
            Job.objects.filter(since).only(*_COLUMNS), key=lambda run: (run.created_at, run.id)
        ):
            if run.namespace == found[run.schedule_uid].schedule.namespace:
                found[run.schedule_uid].runs.append(run)
        gaps = Gap.objects.in_bulk([gap for _, _, gap in bounds if gap])
        for uid, _, gap_id in bounds:
            each, gap = found[uid], gaps.get(gap_id)
            each.runs = each.runs[-RECENT:]
            each.gap = gap if gap and all((run.slot_at or EPOCH) < gap.last for run in each.runs) else None
    return list(found.values())


def tally(schedule: Schedule) -> Counter[str]:
    """Its runs by state, and its slots with no run as Missed, Skipped or Unknown."""
    counts = Counter(dict(schedule.runs().values_list("state").annotate(Count("id"))))
    for gap in gaps(schedule):
        counts[gap.state] += gap.slots
    return counts


def success_rate(counts: Counter[str]) -> float | None:
    """Of the runs that succeeded or failed."""
    decided = counts[State.SUCCEEDED] + counts[State.FAILED]
    return counts[State.SUCCEEDED] / decided if decided else None


def gaps(schedule: Schedule, since: datetime = EPOCH, before: datetime | None = None) -> list[Gap]:
    """Newest first. Another controller may start the last slot of a gap late, and that one is left out."""
    found = schedule.gaps.filter(first__gte=since, **({"first__lt": before} if before else {})).order_by(
        "-first"
    )
    late = Counter(schedule.runs().filter(slot_at__in=found.values("last")).values_list("slot_at", flat=True))
    kept = []
    for gap in found:
        if late[gap.last]:
            gap.slots -= 1
            gap.last = (
                schedule.times and schedule.times.latest(gap.first, gap.last - timedelta(seconds=1))
            ) or gap.first
        kept += [gap] if gap.slots else []
    return kept
