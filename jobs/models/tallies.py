"""How many jobs share some values, so that neither counting nor planning a list reads all of history."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import ClassVar

from django.db import models

from jobs import statements
from jobs.models.base import ScopedQuerySet
from jobs.models.clusters import Cluster


class Count(models.Model):
    BY: ClassVar[tuple[str, ...]]  # Fields of a job, beside its cluster.

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    kind = models.TextField()
    queue = models.TextField(blank=True)
    state = models.TextField()
    jobs = models.IntegerField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.jobs} {self.state}"


class _ByWhose(Count):
    namespace = models.TextField()
    owner = models.TextField(blank=True)

    objects = ScopedQuerySet["_ByWhose"].as_manager()

    class Meta:
        abstract = True


class _ByWhat(Count):
    priority = models.IntegerField()
    gpus = models.IntegerField()
    gpu_type = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    preemptions = models.IntegerField()

    class Meta:
        abstract = True


class Tally(_ByWhose):
    """Few enough for every page to add up."""

    BY = ("namespace", "kind", "queue", "owner", "state")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["namespace", "kind", "queue", "owner", "state", "cluster"], name="one_tally_per_group"
            )
        ]


_WHAT = ("kind", "queue", "priority", "gpus", "gpu_type", "reason", "preemptions")


class Profile(_ByWhat):
    """The cohorts without whose they are, which leaves few enough to add up for a filter on anything else."""

    BY = ("state", *_WHAT)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["state", *_WHAT, "cluster"], name="one_profile_per_group")
        ]


class Cohort(_ByWhose, _ByWhat):
    """Jobs that are alike in every field that has few values. They lie together in `job_by_cohort`."""

    BY = ("state", "namespace", "owner", *_WHAT)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["state", "namespace", "owner", *_WHAT, "cluster"], name="one_cohort_per_group"
            )
        ]
        indexes = [models.Index(fields=[each], name=f"cohort_by_{each}") for each in ("namespace", "owner")]


COUNTS: tuple[type[Count], ...] = (Tally, Profile, Cohort)  # The fewest rows first.


def recount(cluster_id: int, *, added: Iterable[object] = (), removed: Iterable[object] = ()) -> None:
    """Call it in the transaction that writes these jobs. One that changed is removed as it was, and added."""
    added, removed = list(added), list(removed)
    for model in COUNTS:
        group_of, group = attrgetter(*model.BY), (*model.BY, "cluster")
        moves = Counter(map(group_of, added))
        moves.subtract(map(group_of, removed))
        differences = [(*values, cluster_id, by) for values, by in moves.items() if by]
        statements.insert(model, (*group, "jobs"), differences, unique=group, adding=("jobs",))
