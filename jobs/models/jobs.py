from collections.abc import Collection

import orjson
from django.db import models
from django.db.models.functions import Length
from django.urls import reverse

from jobs.formats.objects import Json, mapping
from jobs.history.life import Step
from jobs.kinds import copies
from jobs.kinds.base import JobKind
from jobs.kinds.facts import ACTIVE, State
from jobs.kinds.registry import JOB_KINDS
from jobs.kinds.runtimes import without_runtime
from jobs.models.access import Access
from jobs.models.base import Mirrored, ScopedQuerySet, present_index
from jobs.models.tallies import Cohort
from jobs.queues.facts import System

STATES = [(state.value, state.value) for state in State]
_VARIED = ("started_at", "finished_at", "name")


class Job(Mirrored):
    """Kept narrow, for lists. Its manifest, pods and transitions live beside it."""

    DEGRADED = ("Degraded", "Restarting")  # As the reason of a running job.

    api_version = models.TextField("API version")
    kind = models.TextField()
    state = models.TextField(choices=STATES)
    reason = models.TextField(blank=True)
    message = models.TextField(blank=True)
    state_since = models.DateTimeField()
    owner = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    queue_system = models.TextField(blank=True)
    priority = models.IntegerField(default=0)
    priority_class = models.TextField(blank=True)
    gpus = models.IntegerField("GPUs", default=0)
    suspendable = models.BooleanField(default=True)
    cancellable = models.BooleanField(
        default=True, help_text="Also one that a limit failed and left suspended."
    )
    schedule_uid = models.TextField("schedule UID", blank=True)
    schedule_name = models.TextField("schedule", blank=True)
    slot_at = models.DateTimeField(
        "slot", null=True, blank=True, help_text="Empty unless a schedule started it."
    )
    started_at = models.DateTimeField("started", null=True, blank=True)
    finished_at = models.DateTimeField("finished", null=True, blank=True)
    held_gpus = models.IntegerField("GPUs still held", default=0, help_text="By the pods of a finished job.")
    limit_seconds = models.IntegerField(default=0, help_text="Its time limit, if it has one.")
    ran_seconds = models.FloatField(default=0, help_text="Before its present state.")
    waited_seconds = models.FloatField(default=0, help_text="Queued or pending, before its present state.")
    due_at = models.DateTimeField("next limit due", null=True, blank=True)

    cpus = models.FloatField("CPUs", default=0)
    gpu_type = models.TextField("GPU type", blank=True)
    preemptions = models.IntegerField(default=0)
    failed_node = models.TextField(blank=True, help_text="Of the pod that made it fail.")
    counted = models.BooleanField(default=False, editable=False, help_text="Whether usage includes it yet.")

    objects = ScopedQuerySet["Job"].as_manager()

    class Meta(Mirrored.Meta):
        indexes = [
            present_index("job_present"),
            models.Index(fields=["created_at"], name="job_newest"),
            models.Index(fields=["state", "created_at"], name="job_by_state"),
            models.Index(fields=["namespace", "created_at"], name="job_by_namespace"),
            models.Index(fields=["schedule_uid", "created_at"], name="job_by_schedule"),
            models.Index(fields=["name"], name="job_by_name"),
            models.Index(fields=["owner", "created_at"], name="job_by_owner"),
            # Each order of a list has an index to walk. Migration 0005 adds those that differ by database.
            *(
                models.Index(fields=[field, "created_at"], name=f"job_by_{field}")
                for field in ("kind", "queue", "priority", "gpus", "finished_at")
            ),
            models.Index(fields=["started_at"], name="job_by_started_at"),
            models.Index(
                fields=[*Cohort.BY, "cluster", "created_at", "id", *_VARIED, "failed_node"],
                name="job_by_cohort",
            ),
            *(
                models.Index(
                    fields=[field, "created_at", *also],
                    condition=models.Q(**{f"{field}__gt": ""}),
                    name=f"job_with_{field}",
                )
                for field, *also in (
                    ("reason", "state"),
                    ("failed_node", "id", *Cohort.BY, "cluster", *_VARIED),
                    ("gpu_type",),
                    ("schedule_name",),
                )
            ),
            models.Index(
                fields=["created_at", "state"], condition=models.Q(preemptions__gt=0), name="job_preempted"
            ),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="job_due"),
            models.Index(fields=["finished_at"], condition=models.Q(held_gpus__gt=0), name="job_holding"),
            models.Index(fields=["finished_at"], condition=models.Q(state="Failed"), name="job_failed"),
            models.Index(fields=["id"], condition=models.Q(counted=False), name="job_uncounted"),
            models.Index(
                fields=["deleted_at"], condition=models.Q(deleted_at__isnull=False), name="job_gone"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.uid])

    @property
    def job_kind(self) -> JobKind:
        return JOB_KINDS[self.source]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_in_kueue(self) -> bool:
        return self.queue_system == System.KUEUE

    @property
    def is_degraded(self) -> bool:
        return self.state == State.RUNNING and self.reason in self.DEGRADED

    def pods(self) -> models.QuerySet[Pod]:
        """Those still in the cluster first, then the newest, and worker-2 before worker-10."""
        pods = Pod.objects.filter(job_uid=self.uid, cluster=self.cluster_id)
        return pods.order_by(models.F("deleted_at").desc(nulls_first=True), "role", Length("name"), "name")

    def manifest_for(self, access: Access) -> Json:
        manifest = without_runtime(self.manifest.load())
        is_open = access.within(self.cluster_id).can_see_env(self.namespace)
        return manifest if is_open else mapping(copies.masked(manifest))


class Manifest(models.Model):
    """A job's object as last seen."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    body = models.TextField()

    def __str__(self) -> str:
        return str(self.job)

    def load(self) -> Json:
        return mapping(orjson.loads(self.body))


class Transition(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="transitions")
    state = models.TextField(choices=STATES)
    reason = models.TextField(blank=True)
    message = models.TextField(blank=True)
    at = models.DateTimeField(help_text="By the cluster's clock, where it says.")
    seen_at = models.DateTimeField("seen")
    gpus = models.IntegerField("GPUs", default=0)
    cpus = models.FloatField("CPUs", default=0)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.state

    @classmethod
    def steps(cls, job_ids: Collection[int]) -> dict[int, list[Step]]:
        found: dict[int, list[Step]] = {job_id: [] for job_id in job_ids}
        for job_id, *step in cls.objects.filter(job__in=job_ids).values_list("job", *Step._fields):
            found[job_id].append(Step(*step))
        return found


class JobPart(Mirrored):
    """A job that another job controls, such as an MPIJob's launcher. Its pods count as the parent's."""

    job_uid = models.TextField(db_index=True)

    class Meta(Mirrored.Meta):
        indexes = [present_index("part_present")]


class Pod(Mirrored):
    # No foreign key: a pod can arrive before its job.
    job_uid = models.TextField("job UID", db_index=True)
    role = models.TextField(blank=True)
    node = models.TextField(blank=True)
    phase = models.TextField()
    stopping = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    message = models.TextField(blank=True)
    application = models.TextField(blank=True)
    container = models.TextField(blank=True)
    gpus = models.IntegerField("GPUs", default=0)
    restarts = models.IntegerField(default=0)
    exit_code = models.IntegerField(null=True, blank=True)
    started_at = models.DateTimeField("started", null=True, blank=True)
    finished_at = models.DateTimeField("finished", null=True, blank=True)
    failure_reason = models.TextField(blank=True)
    failure = models.TextField(blank=True)
    failure_code = models.IntegerField("exit code of the failure", null=True, blank=True)
    failed_at = models.DateTimeField("failed", null=True, blank=True)

    objects = ScopedQuerySet["Pod"].as_manager()

    class Meta(Mirrored.Meta):
        indexes = [present_index("pod_present"), models.Index(fields=["name"], name="pod_by_name")]

    @property
    def status(self) -> str:
        """The phase, but a pod that was stopped from outside has not failed."""
        if self.phase == "Succeeded" or (self.phase == "Failed" and (self.failure or not self.stopping)):
            return self.phase
        return "Stopped" if self.deleted_at else "Stopping" if self.stopping else self.phase
