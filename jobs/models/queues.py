from typing import Self

from django.db import models

from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet, present_index
from jobs.queues import kueue
from jobs.queues.facts import System


class QueueQuerySet(ScopedQuerySet["Queue"]):
    def visible_to(self, access: Access) -> Self:
        """The queues of the namespaces that may be seen, those that they feed, and those open to all."""
        own = super().visible_to(access).filter(deleted_at=None)
        if all(access.within(each).namespaces is None for each in access.clusters):
            return own
        feeders = own.filter(cluster=models.OuterRef("cluster"), parent=models.OuterRef("name"))
        fed = models.Q(models.Exists(feeders), source=kueue.CLUSTER_QUEUE.key)
        shared = self.filter(cluster__in=access.clusters, deleted_at=None)
        return shared.filter(models.Q(id__in=own.values("id")) | fed | ~models.Q(system=System.KUEUE))


class Queue(Mirrored):
    system = models.TextField()
    kind = models.TextField()
    parent = models.TextField(blank=True, help_text="The queue that this one feeds, or its cohort.")
    state = models.TextField()
    message = models.TextField(blank=True)
    strict = models.BooleanField(default=False, help_text="A job that does not fit blocks those behind it.")
    fair = models.BooleanField(default=False, help_text="Its order depends on recent use.")
    preempts = models.BooleanField(default=False)
    reclaims = models.BooleanField(default=False)
    checks = models.JSONField("admission checks", default=list)
    waiting = models.IntegerField(default=0)
    admitted = models.IntegerField(default=0)
    quotas = models.JSONField(default=list)

    objects = QueueQuerySet.as_manager()


class ReportedLine(models.Model):
    """The head of a ClusterQueue's line, as Kueue's visibility API last gave it."""

    PLACES = 1000

    queue = models.OneToOneField(Queue, models.CASCADE, primary_key=True)
    order = models.JSONField(help_text="The namespace, name and priority of each Workload.")

    def __str__(self) -> str:
        return str(self.queue)


class QueueEntry(Mirrored):
    """Kueue's Workload, Volcano's PodGroup or YuniKorn's application."""

    # No foreign key: an entry can arrive before its job, or belong to a kind that is not mirrored.
    job_uid = models.TextField("job UID", db_index=True)
    system = models.TextField()
    queue = models.TextField()
    requests = models.JSONField(default=dict)
    gpus = models.IntegerField("GPUs", default=0)
    limit_seconds = models.IntegerField(default=0)
    held_in = models.TextField(blank=True)
    flavors = models.JSONField(default=dict)
    held_since = models.DateTimeField(null=True, blank=True)
    gang_size = models.IntegerField(default=0)
    gang_reserved = models.IntegerField(default=0)
    roles = models.IntegerField(default=1)
    divisible = models.BooleanField(default=False)
    preempted_by = models.TextField(blank=True)
    preempted_at = models.DateTimeField(null=True, blank=True)
    raw_message = models.TextField(blank=True)
    priority = models.IntegerField(default=0)
    priority_class = models.TextField(blank=True)
    placements = models.JSONField(default=dict)
    in_line = models.BooleanField(default=False)
    in_line_since = models.DateTimeField()
    state = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    message = models.TextField(blank=True)
    since = models.DateTimeField(null=True, blank=True)

    objects = ScopedQuerySet["QueueEntry"].as_manager()

    class Meta(Mirrored.Meta):
        verbose_name_plural = "queue entries"
        indexes = [
            present_index("entry_present"),
            models.Index(fields=["name"], name="entry_by_name"),
            models.Index(fields=["id"], condition=models.Q(in_line=True), name="entry_in_line"),
            models.Index(
                fields=[
                    "cluster",
                    "system",
                    "-priority",
                    "in_line_since",
                    "uid",
                    "namespace",
                    "queue",
                    "gpus",
                    "in_line",
                    "deleted_at",
                ],
                condition=models.Q(in_line=True, deleted_at=None),
                name="entry_line",
            ),
            models.Index(
                fields=["cluster", "system", "held_in"],
                condition=models.Q(deleted_at=None) & ~models.Q(held_in=""),
                name="entry_held",
            ),
        ]


class PriorityClassQuerySet(ScopedQuerySet["PriorityClass"]):
    def visible_to(self, access: Access) -> Self:
        return self.filter(cluster__in=access.clusters, deleted_at=None)

    def for_jobs(self) -> Self:
        """Without those that Kubernetes keeps for its own pods."""
        return self.exclude(source=POD_PRIORITY_CLASS.key, name__startswith="system-")


class PriorityClass(Mirrored):
    kind = models.TextField()
    value = models.IntegerField()
    description = models.TextField(blank=True)

    objects = PriorityClassQuerySet.as_manager()

    class Meta(Mirrored.Meta):
        verbose_name_plural = "priority classes"
