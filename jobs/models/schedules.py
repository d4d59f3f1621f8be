from datetime import datetime
from itertools import islice, takewhile
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from jobs.formats import cron
from jobs.formats.cron_words import in_words
from jobs.formats.objects import Json, mapping, text
from jobs.kinds import copies
from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet
from jobs.models.jobs import Job
from jobs.schedules import plan
from jobs.schedules.crd import Runner
from jobs.schedules.kinds import CRON, SCHEDULE_KINDS, ScheduleKind

MOST_COUNTED = 10_000


class ScheduleQuerySet(ScopedQuerySet["Schedule"]):
    def visible_to(self, access: Access) -> Self:
        return self.with_deleted(access).filter(deleted_at=None)

    def with_deleted(self, access: Access) -> Self:
        return super().visible_to(access)


class Schedule(Mirrored):
    api_version = models.TextField("API version")
    kind = models.TextField()
    owner = models.TextField(blank=True)
    schedule = models.TextField()
    time_zone = models.TextField(blank=True, help_text="Empty where it is the controller's own.")
    suspended = models.BooleanField(default=False)
    concurrency_policy = models.TextField()
    deadline = models.DateTimeField(null=True, blank=True)
    job_kind = models.TextField(blank=True)
    gpus = models.IntegerField("GPUs", default=0)
    problem = models.TextField(blank=True, help_text="What is wrong with the schedule's own text.")
    last_scheduled_at = models.DateTimeField("last scheduled", null=True, blank=True)
    settled_until = models.DateTimeField()
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    manifest = models.JSONField()

    objects = ScheduleQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return reverse("schedule", args=[self.uid])

    @property
    def schedule_kind(self) -> ScheduleKind:
        return SCHEDULE_KINDS[self.source]

    @property
    def version(self) -> str:
        return text(self.manifest, "metadata", "resourceVersion")

    @property
    def is_ours(self) -> bool:
        """Whether Runyard starts its runs."""
        return self.source == CRON.key and self.cluster.cron_runner == Runner.RUNYARD

    @property
    def times(self) -> cron.Cron | None:
        """In UTC where it names no zone, which is only a guess about another controller."""
        return None if self.problem else cron.usable(self.schedule, self.time_zone)

    @property
    def words(self) -> str:
        return in_words(times) if (times := self.times) else ""

    @property
    def zone_in_words(self) -> str:
        return self.time_zone or ("UTC" if self.is_ours else "UTC, assumed")

    def upcoming(self, count: int, after: datetime | None = None) -> list[datetime]:
        if not (times := self.times) or self.suspended or self.deleted_at:
            return []
        now = after or timezone.now()
        start = (
            times.latest(self.settled_until, now) or self.settled_until
            if isinstance(times, cron.Every)
            else now
        )
        return list(
            islice(takewhile(lambda slot: slot <= (self.deadline or slot), times.slots(start)), count)
        )

    def runs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(schedule_uid=self.uid, cluster=self.cluster_id, namespace=self.namespace)

    def manifest_for(self, access: Access) -> Json:
        is_open = access.within(self.cluster_id).can_see_env(self.namespace)
        return mapping(self.manifest if is_open else copies.masked(self.manifest))


class Gap(models.Model):
    """Slots in a row that got no run, for one reason."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="gaps", db_index=False)
    first = models.DateTimeField()
    last = models.DateTimeField()
    slots = models.IntegerField(help_text=f"Counted up to {MOST_COUNTED:,} at a time.")
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["schedule", "first"], name="one_gap_per_slot")]

    def __str__(self) -> str:
        return self.reason

    @property
    def state(self) -> str:
        if self.reason == UNSEEN:
            return "Unknown"
        return (
            "Skipped"
            if self.reason in (plan.SUSPENDED, plan.STILL_RUNNING, plan.CHANGED_MEANWHILE)
            else "Missed"
        )

    @classmethod
    def note(cls, schedule: Schedule, times: cron.Cron, passed: plan.Passed) -> None:
        """Noting the same slots again changes nothing."""
        latest = schedule.gaps.order_by("-first").first()
        after = max(passed.after, latest.last) if latest else passed.after
        if not (slots := list(islice(cron.between(times, after, passed.until), MOST_COUNTED))):
            return
        last = times.latest(after, passed.until) or slots[-1]
        # Another controller may have started the last slot of a gap late, and then that gap has ended.
        goes_on = (
            latest
            and latest.reason == passed.reason
            and not schedule.runs().filter(slot_at=latest.last).exists()
        )
        if latest and goes_on and next(times.slots(latest.last), None) == slots[0]:
            cls.objects.filter(id=latest.id, last=latest.last).update(
                last=last, slots=latest.slots + len(slots)
            )
        else:
            fields = {"last": last, "slots": len(slots), "reason": passed.reason}
            cls.objects.get_or_create(schedule=schedule, first=slots[0], defaults=fields)


UNSEEN = "Runyard was not watching. A run may have come and gone."


class Bookmark(models.Model):
    """How far the slots of a schedule that another controller runs have been compared with its runs."""

    schedule = models.OneToOneField(Schedule, models.CASCADE, primary_key=True)
    expression = models.TextField()
    time_zone = models.TextField(blank=True)
    until = models.DateTimeField()
    next_slot = models.DateTimeField(null=True)
    was_suspended = models.BooleanField(default=False, help_text="When that slot fell.")

    def __str__(self) -> str:
        return str(self.schedule)
