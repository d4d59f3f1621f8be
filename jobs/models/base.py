from collections import defaultdict
from typing import Self

from django.db import models

from jobs.models.access import Access
from jobs.models.clusters import Cluster


class ScopedQuerySet[Row: models.Model](models.QuerySet[Row]):
    """Rows that belong to a cluster and a namespace."""

    def visible_to(self, access: Access) -> Self:
        # Clusters with the same namespaces share a condition, so usually there is just one.
        alike = defaultdict(list)
        for cluster_id in access.clusters:
            names = access.within(cluster_id).namespaces
            alike[None if names is None else tuple(names)].append(cluster_id)
        scope = models.Q()
        for granted, ids in alike.items():
            scope |= models.Q(cluster__in=ids, **({} if granted is None else {"namespace__in": granted}))
        return self.filter(scope) if alike else self.none()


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
