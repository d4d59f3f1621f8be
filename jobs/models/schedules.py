from typing import Self

from django.db import models

from jobs.kinds.registry import SCHEDULE_KINDS
from jobs.kinds.schedules import ScheduleKind
from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet
from jobs.models.jobs import Job


class ScheduleQuerySet(ScopedQuerySet["Schedule"]):
    def visible_to(self, access: Access) -> Self:
        """A deleted schedule lives on in its runs."""
        return super().visible_to(access).filter(deleted_at=None)


class Schedule(Mirrored):
    api_version = models.TextField("API version")
    kind = models.TextField()
    owner = models.TextField(blank=True)
    schedule = models.TextField()
    time_zone = models.TextField(blank=True, help_text="Empty where it is the controller's own.")
    suspended = models.BooleanField(default=False)
    concurrency_policy = models.TextField()
    job_kind = models.TextField(blank=True)
    last_scheduled_at = models.DateTimeField("last scheduled", null=True, blank=True)

    objects = ScheduleQuerySet.as_manager()

    @property
    def schedule_kind(self) -> ScheduleKind:
        return SCHEDULE_KINDS[self.source]

    def runs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(schedule_uid=self.uid, cluster=self.cluster_id, namespace=self.namespace)
