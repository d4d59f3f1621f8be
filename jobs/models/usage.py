"""Usage, summed as jobs change, so that it outlives them. jobs/history/buckets.py explains the sums."""

import struct
from typing import Self

from django.db import models

from jobs.models.access import Access
from jobs.models.base import ScopedQuerySet
from jobs.models.clusters import Cluster

ENDING = struct.Struct("<II")  # The seconds that a job waited, and the id of its Cause.


class UsageGroup(models.Model):
    BY = ("namespace", "owner", "queue", "kind", "gpu_type")

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    namespace = models.TextField()
    owner = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    kind = models.TextField()
    gpu_type = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["namespace", "owner", "queue", "kind", "gpu_type", "cluster"], name="one_usage_group"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} in {self.namespace}"


class Cause(models.Model):
    """One way for a job to end."""

    state = models.TextField()
    reason = models.TextField(blank=True)
    node = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["state", "reason", "node"], name="one_cause")]

    def __str__(self) -> str:
        return self.reason or self.state


class BucketQuerySet(ScopedQuerySet["UsageBucket"]):
    def visible_to(self, access: Access) -> Self:
        """With the names of each one's group, to filter by."""
        named = self.alias(**{name: models.F(f"group__{name}") for name in ("cluster", *UsageGroup.BY)})
        return ScopedQuerySet.visible_to(named, access)


class UsageBucket(models.Model):
    span = models.SmallIntegerField()
    start = models.BigIntegerField(help_text="In Unix seconds.")
    group = models.ForeignKey(UsageGroup, models.PROTECT, related_name="+", db_index=False)
    # Whole numbers, in a type that no job's size can overflow.
    gpu_change = models.FloatField()
    gpu_moment = models.FloatField()
    millicpu_change = models.FloatField()
    millicpu_moment = models.FloatField()
    waiting_change = models.FloatField()
    waiting_moment = models.FloatField()
    wasted_change = models.FloatField()
    wasted_moment = models.FloatField()
    preemptions = models.FloatField()
    # Percentiles cannot be summed, and a row for each job would be too slow to read.
    endings = models.BinaryField(help_text="An ENDING for each job that finished.")

    objects = BucketQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["span", "start", "group"], name="one_usage_bucket")]

    def __str__(self) -> str:
        return f"{self.group} from {self.start}"
