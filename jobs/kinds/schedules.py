"""Kubernetes' CronJob and KubeDL's Cron."""

from dataclasses import dataclass
from datetime import datetime

from jobs.formats.objects import Json, dig, text, timestamp
from jobs.kinds.base import owner_of
from jobs.kinds.facts import ApiKind, Facts, identity


@dataclass(frozen=True, kw_only=True)
class ScheduleFacts(Facts):
    api_version: str
    kind: str
    owner: str
    schedule: str
    time_zone: str  # Empty where it is the controller's own.
    suspended: bool
    concurrency_policy: str
    job_kind: str
    last_scheduled_at: datetime | None


class ScheduleKind(ApiKind):
    suspend_field = ("spec", "suspend")

    def job_kind(self, schedule: Json) -> str:
        return "Job"

    def read(self, schedule: Json) -> ScheduleFacts:
        expression, zone = text(schedule, "spec", "schedule").strip(), text(schedule, "spec", "timeZone")
        if expression.startswith(("CRON_TZ=", "TZ=")):
            zone, _, expression = expression.partition("=")[2].partition(" ")
        policy = text(schedule, "spec", "concurrencyPolicy")
        return ScheduleFacts(
            **identity(schedule),
            api_version=text(schedule, "apiVersion"),
            kind=self.kind,
            owner=owner_of(schedule),
            schedule=expression.strip(),
            time_zone=zone,
            suspended=dig(schedule, *self.suspend_field) is True,
            concurrency_policy=policy if policy in ("Forbid", "Replace") else "Allow",
            job_kind=self.job_kind(schedule),
            last_scheduled_at=timestamp(schedule, "status", "lastScheduleTime"),
        )


class Cron(ScheduleKind):
    def job_kind(self, schedule: Json) -> str:
        # KubeDL reads the first and cron-operator the second.
        return text(schedule, "spec", "template", "kind") or text(
            schedule, "spec", "template", "workload", "kind"
        )


CRON_JOB = ScheduleKind("batch", "CronJob", ("v1",))
CRON = Cron("apps.kubedl.io", "Cron", ("v1alpha1",))
