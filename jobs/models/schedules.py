from django.db import models

from jobs.kinds.registry import SCHEDULE_KINDS
from jobs.kinds.schedules import ScheduleKind
from jobs.models.base import Mirrored, ScopedQuerySet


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

    objects = ScopedQuerySet["Schedule"].as_manager()

    @property
    def schedule_kind(self) -> ScheduleKind:
        return SCHEDULE_KINDS[self.source]
