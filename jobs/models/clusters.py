from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from jobs.formats.problems import BadInput
from jobs.limits.nodes import PRESETS, Nodes, nodes_of


class Cluster(models.Model):
    identity = models.TextField(unique=True, help_text="The UID of kube-system, else the URL.")
    name = models.TextField()
    url = models.TextField("URL")
    configured = models.BooleanField(
        default=True, help_text="Other clusters keep their history, out of sight."
    )
    simulated = models.BooleanField(default=False)
    trouble = models.TextField(blank=True, help_text="Why the cluster cannot be reached now.")
    trouble_since = models.DateTimeField(null=True, blank=True)
    seen_at = models.DateTimeField(
        null=True, blank=True, help_text="When the mirror was last in step with it."
    )
    heard = models.JSONField(default=dict, editable=False, help_text="When each watch last showed life.")
    cron_runner = models.TextField(blank=True, help_text="Whose CRD for Cron is installed.")
    yunikorn_url = models.CharField(
        "YuniKorn's address",
        max_length=200,
        blank=True,
        validators=[
            RegexValidator(r"^https?://[^\s?#@]+\Z", "Give an address that starts with http:// or https://.")
        ],
        help_text="Such as http://yunikorn-service.yunikorn:9080",
    )
    platform = models.CharField(
        max_length=16,
        blank=True,
        choices={name: name for name in PRESETS},
        help_text="Says how spot and flex-start nodes are labelled.",
    )
    node_overrides = models.JSONField(
        default=dict,
        blank=True,
        help_text='In place of the platform\'s: {"spot": {"node_selector": {"pool": "spot"}, '
        '"tolerate": ["spot"]}, '
        '"flex_start": {"queue": "dws"}, "gpu_label": "gpu-model"}',
    )

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.node_overrides = self.node_overrides or {}
        if not isinstance(self.node_overrides, dict):
            raise ValidationError({"node_overrides": "This must be a map."})
        try:
            self.nodes()
        except BadInput as error:
            raise ValidationError({"node_overrides": str(error)}) from error

    def nodes(self) -> Nodes:
        return nodes_of(self.platform, self.node_overrides)


class SyncState(models.TextChoices):
    LOADING = "loading"
    SYNCED = "synced"
    MISSING = "missing", "Not installed"
    FORBIDDEN = "forbidden"
    FAILING = "failing"


class KindStatus(models.Model):
    """How the mirror of one kind is doing."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="kinds")
    source = models.TextField("kind")
    version = models.TextField(blank=True)
    state = models.TextField(choices=SyncState)
    message = models.TextField(blank=True)
    since = models.DateTimeField()

    class Meta:
        verbose_name_plural = "kind statuses"
        constraints = [models.UniqueConstraint(fields=["cluster", "source"], name="one_status_per_kind")]

    def __str__(self) -> str:
        return self.source

    @property
    def kind(self) -> str:
        return self.source.partition(".")[0]

    @property
    def group(self) -> str:
        return self.source.partition(".")[2]
