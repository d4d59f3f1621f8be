"""What Kubernetes forgets, kept to explain a job afterwards."""

from typing import Self

from django.db import models

from jobs.models.base import Mirrored, ScopedQuerySet, present_index
from jobs.models.clusters import Cluster
from jobs.models.jobs import JobPart, Pod
from jobs.models.queues import QueueEntry


class WarningQuerySet(ScopedQuerySet["WarningEvent"]):
    def about(self, job_uids: list[str], cluster_id: int) -> Self:
        """The jobs, and all that belongs to them."""
        about = models.Q(subject_uid__in=job_uids)
        for model in (Pod, JobPart, QueueEntry):
            about |= models.Q(
                subject_uid__in=model._default_manager.filter(job_uid__in=job_uids).values("uid")
            )
        return self.filter(about, cluster=cluster_id)


class WarningEvent(Mirrored):
    # It can arrive before its subject, so whose it is gets worked out when it is read.
    subject_uid = models.TextField(db_index=True)
    subject_name = models.TextField()
    reason = models.TextField(blank=True)
    message = models.TextField(blank=True)
    count = models.IntegerField(default=1)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    objects = WarningQuerySet.as_manager()

    class Meta(Mirrored.Meta):
        indexes = [present_index("warning_present")]


class LogTail(models.Model):
    """The end of a failed pod's log, taken as soon as the failure was seen."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    pod_uid = models.TextField(unique=True)
    owner_uid = models.TextField(db_index=True)
    container = models.TextField(blank=True)
    failed_at = models.DateTimeField()
    text = models.TextField(blank=True)
    missed = models.TextField(blank=True, help_text="Why it could not be read.")

    def __str__(self) -> str:
        return self.pod_uid


class Absence(models.Model):
    """A time when the mirror did not see a cluster."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    since = models.DateTimeField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.since} to {self.until}"
