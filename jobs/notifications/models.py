import re

from django.contrib.auth.models import User
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from jobs.models import Cluster
from jobs.models.access import NAMESPACE_PATTERN

EMAIL, USERNAME = "{email}", "{username}"


class Occasion(models.TextChoices):
    FAILED = "failed", "A job failed"
    FINISHED = "finished", "A job finished successfully"
    PREEMPTED = "preempted", "A job was preempted"
    CANNOT_START = "cannot_start", "A job cannot start"
    MISSED = "missed", "A schedule missed a run"


class Destination(models.Model):
    name = models.CharField(max_length=80, unique=True, help_text="What subscribers see.")
    url = models.TextField("Apprise URL")
    service = models.TextField(editable=False)
    namespaces = models.CharField(
        max_length=2000,
        blank=True,
        validators=[
            RegexValidator(
                rf"^{NAMESPACE_PATTERN}([, ]+{NAMESPACE_PATTERN})*\Z", "Enter names, separated by commas."
            )
        ],
        help_text="Only these may be reported here, separated by commas. If empty, any may.",
    )
    enabled = models.BooleanField(
        default=True, help_text="While it is off no messages are made for it, and those that wait are held."
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def personal(self) -> bool:
        return EMAIL in self.url or USERNAME in self.url

    @property
    def only(self) -> list[str]:
        return re.findall(r"[^, ]+", self.namespaces)

    def takes(self, namespace: str) -> bool:
        return not self.only or namespace in self.only

    def address_of(self, user: User) -> str | None:
        """Empty for a shared destination, and None if the user lacks what a personal one needs."""
        if EMAIL in self.url:
            return user.email or None
        return user.username if USERNAME in self.url else ""


class Subscription(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="subscriptions")
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="subscriptions")
    namespace = models.CharField(
        max_length=63, blank=True, help_text="Empty for one's own jobs and schedules."
    )
    events = models.JSONField()
    since = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "destination", "namespace"], name="one_subscription")
        ]

    def __str__(self) -> str:
        return f"{self.user}: {self.namespace or 'own jobs'} to {self.destination}"

    @property
    def event_labels(self) -> list[str]:
        return [each.label for each in Occasion if each in self.events]


class Delivery(models.TextChoices):
    WAITING = "waiting"
    SENDING = "sending"
    SENT = "sent"
    UNCONFIRMED = "unconfirmed"
    GIVEN_UP = "given_up", "Given up"


class Message(models.Model):
    """Worded in full, so that it outlives its job."""

    event = models.TextField(help_text="The same however often the event is read.")
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="messages")
    address = models.TextField(blank=True, help_text="At a personal destination.")
    tone = models.TextField()
    title = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField("created", default=timezone.now, db_index=True)
    state = models.TextField(choices=Delivery, default=Delivery.WAITING)
    due_at = models.DateTimeField("next attempt", null=True, blank=True)
    attempts = models.IntegerField(default=0)
    last_error = models.TextField(blank=True)
    sent_at = models.DateTimeField("sent", null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["event", "destination", "address"], name="one_message_per_event")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="message_due")
        ]

    def __str__(self) -> str:
        return self.title


class Cursor(models.Model):
    """Every row of a table up to this id has been dealt with."""

    table = models.TextField(primary_key=True)
    position = models.BigIntegerField()

    def __str__(self) -> str:
        return self.table


class FirstImport(models.Model):
    """When a kind was first mirrored in full. What happened before then is history, not news."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    source = models.TextField()
    ended_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "source"], name="one_first_import")]

    def __str__(self) -> str:
        return self.source


class Obstacle(models.Model):
    """A reason why a job cannot start that has been dealt with. It is kept while the job waits."""

    job_id = models.BigIntegerField()  # No foreign key: retention need not know of this table.
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job_id", "reason"], name="one_obstacle_per_reason")]

    def __str__(self) -> str:
        return self.reason
