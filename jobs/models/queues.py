from typing import Self

from django.db import models

from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet, present_index


class QueueQuerySet(ScopedQuerySet["Queue"]):
    def visible_to(self, access: Access) -> Self:
        """The queues of the namespaces that may be seen, and the cluster's queues that those feed."""
        own = super().visible_to(access).filter(deleted_at=None)
        if access.namespaces is None:
            return own
        fed = models.Q(
            namespace="", name__in=own.values("parent"), cluster__in=access.clusters, deleted_at=None
        )
        return self.filter(models.Q(id__in=own.values("id")) | fed)


class Queue(Mirrored):
    kind = models.TextField()
    parent = models.TextField(blank=True, help_text="The queue that this one feeds, or its cohort.")
    state = models.TextField()
    message = models.TextField(blank=True)
    waiting = models.IntegerField(default=0)
    admitted = models.IntegerField(default=0)
    quotas = models.JSONField(default=list)

    objects = QueueQuerySet.as_manager()


class QueueEntry(Mirrored):
    """A Kueue Workload."""

    # No foreign key: an entry can arrive before its job, or belong to a kind that is not mirrored.
    job_uid = models.TextField("job UID", db_index=True)
    queue = models.TextField()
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
            models.Index(
                fields=["cluster", "-priority", "in_line_since", "uid", "namespace", "queue", "job_uid"],
                condition=models.Q(in_line=True, deleted_at=None),
                name="entry_line",
            ),
        ]


class PriorityClassQuerySet(ScopedQuerySet["PriorityClass"]):
    def visible_to(self, access: Access) -> Self:
        return (
            self.none() if access.sees_nothing else self.filter(cluster__in=access.clusters, deleted_at=None)
        )


class PriorityClass(Mirrored):
    kind = models.TextField()
    value = models.IntegerField()
    description = models.TextField(blank=True)

    objects = PriorityClassQuerySet.as_manager()

    class Meta(Mirrored.Meta):
        verbose_name_plural = "priority classes"
