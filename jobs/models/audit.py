from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from jobs.models.base import ScopedQuerySet
from jobs.models.clusters import Cluster
from jobs.models.jobs import Job


class Outcome(models.TextChoices):
    DONE = "done"
    UNCHANGED = "unchanged"  # It was already so.
    PENDING = "pending"  # Accepted, but not yet seen to take effect.
    REFUSED = "refused"
    UNKNOWN = "unknown"  # The cluster never answered.


class AuditEntry(models.Model):
    """One attempt at an action. Names are kept as text, so that it outlives the user and the object."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    username = models.TextField("user")
    via = models.TextField()
    action = models.TextField()
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+", db_index=False)
    namespace = models.TextField(blank=True)
    kind = models.TextField(blank=True)
    name = models.TextField(blank=True)
    uid = models.TextField("UID", blank=True, db_index=True)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    outcome = models.TextField(choices=Outcome, default=Outcome.UNKNOWN)
    message = models.TextField(blank=True)

    objects = ScopedQuerySet["AuditEntry"].as_manager()

    class Meta:
        verbose_name_plural = "audit log"
        indexes = [
            models.Index(fields=[field, "at"], name=f"audit_by_{field}")
            for field in ("namespace", "username", "action", "outcome", "via", "name")
        ]

    def __str__(self) -> str:
        return f"{self.username}: {self.action} {self.namespace}/{self.name}"

    @classmethod
    def about(cls, target: Any, **fields: Any) -> Self:
        named = {name: getattr(target, name) for name in ("cluster_id", "namespace", "kind", "name", "uid")}
        return cls(**named, **fields)


class Receipt(models.Model):
    """What a request with a one-time key is creating. See jobs/actions/once.py."""

    key = models.TextField(help_text="A digest of the user and their key.")
    part = models.TextField(help_text="Which of the request's objects it is.")
    request = models.TextField(help_text="A digest of what was asked.")
    name = models.TextField()
    sent = models.BooleanField(default=False)
    uid = models.TextField("UID", blank=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "part"], name="one_receipt_per_part")]

    def __str__(self) -> str:
        return self.name


class WaitingResume(models.Model):
    """A resume that is held back until the job's old pods are gone."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    via = models.TextField()

    def __str__(self) -> str:
        return str(self.job)
