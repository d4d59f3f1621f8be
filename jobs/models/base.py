from typing import Self, TypeVar

from django.db import models

from jobs.models.access import Access
from jobs.models.clusters import Cluster

Row = TypeVar("Row", bound=models.Model, covariant=True)


class ScopedQuerySet(models.QuerySet[Row]):
    """Rows that belong to a cluster and a namespace."""

    def visible_to(self, access: Access) -> Self:
        rows = self.filter(cluster__in=access.clusters)
        return rows if access.namespaces is None else rows.filter(namespace__in=access.namespaces)


class Mirrored(models.Model):
    """A copy of a cluster object. Only the mirror writes one, and it outlives the object."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    source = models.TextField(help_text="Kind and API group.")
    uid = models.TextField("UID")
    namespace = models.TextField(blank=True)
    name = models.TextField()
    created_at = models.DateTimeField("created")
    deleted_at = models.DateTimeField("deleted", null=True, blank=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["uid", "cluster"], name="one_%(class)s_per_uid")]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def present_index(name: str) -> models.Index:
    """For finding what a new list lacks without reading all of history."""
    return models.Index(fields=["source", "cluster"], condition=models.Q(deleted_at=None), name=name)
