"""What new jobs are made from."""

from typing import Self

from django.db import models
from django.urls import reverse

from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet
from jobs.models.clusters import Cluster


class Runtime(Mirrored):
    """What a TrainJob takes its pod templates from. One with no namespace serves them all."""

    framework = models.TextField(blank=True)
    spec = models.JSONField()


class TemplateQuerySet(ScopedQuerySet["JobTemplate"]):
    def visible_to(self, access: Access) -> Self:
        """Not to viewers, since it holds environment values."""
        return super().visible_to(access.as_member)


class JobTemplate(models.Model):
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    namespace = models.TextField()
    name = models.TextField()
    owner = models.TextField()
    source = models.TextField(help_text="A description or a manifest, as YAML or JSON.")
    updated_at = models.DateTimeField("updated", auto_now=True)

    objects = TemplateQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["namespace", "name", "cluster"], name="one_template_per_name")
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def get_absolute_url(self) -> str:
        return f"{reverse('new-job')}?template={self.id}"


class Origin(models.Model):
    """The description that a job or a schedule was built from, so that it can be edited in the form again."""

    uid = models.TextField("UID", primary_key=True)
    description = models.JSONField()
    fingerprint = models.TextField(blank=True, help_text="Of the schedule's template that it became.")

    def __str__(self) -> str:
        return self.uid
