"""How a schedule's runs have gone."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import orjson
from django.db.models import Count, OuterRef, Subquery, TextField
from django.utils import timezone

from jobs import database, statements
from jobs.kinds.facts import EPOCH, State
from jobs.models import Gap, Job, Schedule
from jobs.schedules import plan

RECENT = 10
_LATE = timedelta(minutes=1)


class Run(NamedTuple):
    created_at: datetime
    id: int
    uid: str
    name: str
    state: str
    cluster_id: int
    namespace: str
    slot_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None


@dataclass
class Recent:
    schedule: Schedule
    runs: list[Run] = field(default_factory=list)  # Oldest first.
    gap: Gap | None = None  # If nothing has run since.

    @cached_property
    def problem(self) -> str:
        return self.schedule.problem or (
            plan.why_not_run(self.schedule.manifest) if self.schedule.is_ours else ""
        )

    @cached_property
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
    def next_run_at(self) -> datetime | None:
        return None if self.problem else next(iter(self.schedule.upcoming(1)), None)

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
    if not schedules:
        return []
    # As a range, so that no other index has this order.
    newest = Job.objects.filter(schedule_uid__range=(OuterRef("uid"), OuterRef("uid")))
    newest = newest.order_by("-schedule_uid", "-created_at", "-id")[:RECENT]
    gathering = f"(SELECT {database.gathered('id')} FROM (%(subquery)s) AS runs) || ''"  # As text.
    latest = Schedule.objects.filter(id__in=[each.id for each in schedules]).annotate(
        run_ids=Subquery(newest.values("id"), TextField(), template=gathering),
        gap_id=Subquery(Gap.objects.filter(schedule=OuterRef("id")).order_by("-first").values("id")[:1]),
    )
    ids, listed, gap_ids = database.columns(latest, "id", "run_ids", "gap_id")
    run_ids = dict(zip(ids, map(orjson.loads, listed), strict=True))
    among: dict[str, Collection[int]] = {"id": [each for some in run_ids.values() for each in some]}
    (rows,) = statements.read(statements.Select(Job, Run._fields, among))
    runs = {run.id: run for run in map(Run._make, rows)}
    gaps = {gap.schedule_id: gap for gap in Gap.objects.in_bulk(list(filter(None, gap_ids))).values()}
    return [_recent(each, map(runs.get, run_ids.get(each.id, ())), gaps.get(each.id)) for each in schedules]


def _recent(schedule: Schedule, found: Iterable[Run | None], gap: Gap | None) -> Recent:
    place = schedule.cluster_id, schedule.namespace  # Any job can name a schedule as its owner.
    runs = sorted(run for run in found if run and (run.cluster_id, run.namespace) == place)
    return Recent(
        schedule, runs, gap if gap and all((run.slot_at or EPOCH) < gap.last for run in runs) else None
    )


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
