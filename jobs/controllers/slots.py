"""Notes the slots for which another controller started nothing. It keeps no record of them itself."""

from datetime import datetime, timedelta

from django.db.models import F, Q
from django.utils import timezone

from jobs import hints
from jobs.formats import cron
from jobs.kinds.facts import ACTIVE
from jobs.models import Bookmark, Gap, KindStatus, Schedule, SyncState
from jobs.models.schedules import UNSEEN
from jobs.schedules import plan
from jobs.schedules.crd import Runner
from jobs.schedules.kinds import CRON

PATIENCE = timedelta(seconds=30)
NOT_STARTED = "Its controller did not start a run."
_SECOND = timedelta(seconds=1)


def has_schedules() -> bool:
    return Schedule.objects.filter(deleted_at=None).exists()


def note_gaps() -> None:
    behind = KindStatus.objects.filter(state__in=(SyncState.LOADING, SyncState.FAILING)).values("cluster")
    watched = Schedule.objects.filter(
        cluster__configured=True, cluster__trouble="", deleted_at=None, problem=""
    )
    others = watched.exclude(cluster__in=behind).exclude(
        source=CRON.key, cluster__cron_runner__in=(Runner.RUNYARD, "")
    )
    until = timezone.now() - PATIENCE
    fallen = Bookmark.objects.filter(
        schedule__suspended=True, was_suspended=False, next_slot__lte=timezone.now()
    )
    if fallen.exists():
        fallen.update(was_suspended=True)
    unchanged = Q(bookmark__expression=F("schedule"), bookmark__time_zone=F("time_zone"))
    for schedule in others.filter(~unchanged | Q(bookmark=None) | Q(bookmark__next_slot__lte=until)):
        _compare(schedule, cron.usable(schedule.schedule, schedule.time_zone), until)


def _compare(schedule: Schedule, times: cron.Cron, until: datetime) -> None:
    mark = Bookmark.objects.filter(schedule=schedule).first()
    if mark and (mark.expression, mark.time_zone) != (schedule.schedule, schedule.time_zone):
        after = timezone.now()  # The new schedule's past slots were never due.
    else:
        after = mark.until if mark else schedule.settled_until
        if last := times.latest(after, min(until, schedule.deadline or until)):
            _note_between(schedule, times, after, last)
            after = last
    if isinstance(times, cron.Every):
        after = max(after, schedule.settled_until)  # It counts from the latest run.
    following = next(times.slots(after), None)
    fields = {
        "expression": schedule.schedule,
        "time_zone": schedule.time_zone,
        "until": after,
        "was_suspended": False,
        "next_slot": following if following and following <= (schedule.deadline or following) else None,
    }
    Bookmark.objects.update_or_create(schedule=schedule, defaults=fields)


def _note_between(schedule: Schedule, times: cron.Cron, after: datetime, last: datetime) -> None:
    started = schedule.runs().filter(slot_at__gt=after).order_by("slot_at").values_list("slot_at", flat=True)
    for moment in filter(None, started):
        if slot := times.latest(after, moment):
            _note(schedule, times, after, min(slot - _SECOND, last))
            after = slot
    _note(schedule, times, after, last)


def _note(schedule: Schedule, times: cron.Cron, after: datetime, until: datetime) -> None:
    # The controller has started something since, and may have started these too.
    doubtful = min(until, schedule.last_scheduled_at or after)
    going = schedule.runs().filter(Q(state__in=ACTIVE) | Q(finished_at__gt=until), created_at__lt=until)
    if schedule.suspended or Bookmark.objects.filter(schedule=schedule, was_suspended=True).exists():
        reason = plan.SUSPENDED
    elif schedule.concurrency_policy == "Forbid" and going.exists():
        reason = plan.STILL_RUNNING
    else:
        reason = NOT_STARTED
    for passed in (plan.Passed(after, doubtful, UNSEEN), plan.Passed(max(after, doubtful), until, reason)):
        if times.latest(passed.after, max(passed.until, passed.after)):
            Gap.note(schedule, times, passed)
            hints.announce([hints.SCHEDULES])
