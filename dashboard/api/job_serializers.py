"""The shapes that the jobs resource reads and writes."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.base import Answered, InCluster
from jobs.actions import JOB_ACTIONS, MAX_TARGETS
from jobs.actions.move import Move
from jobs.actions.priority import SetPriority
from jobs.browse import logs
from jobs.browse.lives import lives
from jobs.browse.postmortem import postmortem
from jobs.browse.standing import standings
from jobs.limits.summary import limits_in_words
from jobs.models import Job, Pod


class JobSerializer(InCluster):
    position = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="Its place in line, from 1."
    )
    gpus_ahead = serializers.IntegerField(read_only=True, allow_null=True)
    likely_start = serializers.DictField(
        read_only=True, allow_null=True, help_text="`from` and `to`, where history supports it."
    )
    gang = serializers.DictField(
        read_only=True, allow_null=True, help_text="`reserved` of `size`, while it gathers."
    )
    raw_message = serializers.CharField(read_only=True, default="", help_text="In its scheduler's own words.")
    hopeless = serializers.BooleanField(read_only=True, default=False, help_text="Waiting will not help.")
    degraded = serializers.BooleanField(source="is_degraded", read_only=True)

    class Meta:
        model = Job
        fields = [
            *("uid", "cluster", "namespace", "name", "api_version", "kind"),
            *("state", "reason", "message", "state_since", "queue", "queue_system", "position"),
            *("gpus_ahead", "likely_start", "gang", "raw_message", "hopeless", "degraded", "held_gpus"),
            *("priority", "priority_class", "owner"),
            *("gpus", "gpu_type", "cpus", "preemptions", "failed_node", "suspendable"),
            *("schedule_uid", "schedule_name", "slot_at"),
            *("created_at", "started_at", "finished_at", "deleted_at"),
        ]

    def to_representation(self, job: Job) -> dict[str, Any]:
        if not hasattr(self, "_standings"):
            listed: Any = self.parent.instance if self.parent else [job]
            self._standings = standings(listed, self.context["view"].actor.access)
        standing, now = self._standings[job.uid], timezone.now().replace(microsecond=0)
        place, start = standing.place, standing.start
        return super().to_representation(job) | {
            "reason": standing.reason,
            "message": standing.message,
            "raw_message": standing.raw_message,
            "hopeless": job.is_active and standing.is_hopeless,
            "position": place and place.position,
            "gpus_ahead": place and place.gpus_ahead,
            "likely_start": start
            and {
                "from": now + timedelta(seconds=round(start.earliest)),
                "to": now + timedelta(seconds=round(start.latest)),
            },
            "gang": standing.gang and dict(zip(("reserved", "size"), standing.gang, strict=True)),
        }


class PostMortemSerializer(serializers.Serializer[Any]):
    sentence = serializers.CharField()
    is_cause = serializers.BooleanField(help_text="Whether the job failed of this, or got over it.")
    pod = serializers.CharField(source="pod.name")
    role = serializers.CharField(source="pod.role")
    node = serializers.CharField(source="pod.node")
    container = serializers.CharField()
    exit_code = serializers.IntegerField(source="pod.failure_code", allow_null=True)
    reason = serializers.CharField(source="pod.failure_reason")
    failed_at = serializers.DateTimeField(source="pod.failed_at")
    log = serializers.CharField(help_text="Its last lines, as plain text.")
    log_missed = serializers.CharField(help_text="Why there is no log.")


class LifeSerializer(serializers.Serializer[Any]):
    gpu_hours = serializers.FloatField()
    cpu_hours = serializers.FloatField()
    wait_hours = serializers.FloatField()
    preemptions = serializers.IntegerField()
    preempted_gpu_hours = serializers.FloatField()


class JobDetailSerializer(JobSerializer):
    postmortem = serializers.SerializerMethodField()
    usage = serializers.SerializerMethodField()
    manifest = serializers.SerializerMethodField(help_text="As last seen. A viewer sees `env` values masked.")
    roles = serializers.SerializerMethodField(
        help_text="Each with `name`, `replicas`, `gpus` in all and `image`."
    )
    limits = serializers.SerializerMethodField(help_text="Those that are enforced, in words.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "roles", "limits", "usage", "postmortem", "manifest"]

    @extend_schema_field(PostMortemSerializer(allow_null=True))
    def get_postmortem(self, job: Job) -> Any:
        return (found := postmortem(job)) and PostMortemSerializer(found).data

    @extend_schema_field(LifeSerializer)
    def get_usage(self, job: Job) -> Any:
        return LifeSerializer(lives([job])[job.id]).data

    def get_roles(self, job: Job) -> list[dict[str, Any]]:
        roles = job.job_kind.roles(job.manifest.load())
        return [
            {name: getattr(role, name) for name in ("name", "replicas", "gpus", "image")} for role in roles
        ]

    def get_limits(self, job: Job) -> dict[str, str]:
        return limits_in_words(job.job_kind, job.manifest.load())

    def get_manifest(self, job: Job) -> dict[str, Any]:
        return job.manifest_for(self.context["view"].actor.access)


class JobAnswerSerializer(Answered, JobSerializer):
    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "outcome", "detail"]


class PrioritySerializer(serializers.Serializer[Any]):
    priority_class = serializers.CharField(max_length=253)


class OutlookSerializer(serializers.Serializer[Any]):
    priority_class = serializers.CharField()
    priority = serializers.IntegerField()
    position = serializers.IntegerField(allow_null=True)
    may_preempt = serializers.ListField(child=serializers.CharField())
    may_reclaim = serializers.BooleanField(
        help_text="From jobs of other queues that have borrowed from its own."
    )


class MoveSerializer(serializers.Serializer[Any]):
    queue = serializers.CharField(max_length=253)


class BulkSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(list(JOB_ACTIONS))
    uids = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=MAX_TARGETS)
    priority_class = serializers.CharField(max_length=253, required=False)
    queue = serializers.CharField(max_length=253, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        option = {SetPriority.name: "priority_class", Move.name: "queue"}.get(attrs["action"])
        if option and option not in attrs:
            raise serializers.ValidationError({option: "This action requires it."})
        return attrs


class BulkResultSerializer(Answered):
    uid = serializers.CharField()
    status = serializers.IntegerField(help_text="What a request for this job alone would have answered.")


class MomentSerializer(serializers.Serializer[Any]):
    """A state has `state` and `reason`; an action `action`, `user`, `outcome`, `before` and `after`.

    A warning has `reason`, `subject`, `count` and `until`; a gap, when Runyard was away, has `until`.
    """

    type = serializers.ChoiceField(("state", "action", "warning", "gap"))
    at = serializers.DateTimeField()
    state = serializers.CharField()
    reason = serializers.CharField()
    message = serializers.CharField()
    action = serializers.CharField()
    user = serializers.CharField()
    outcome = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()
    subject = serializers.CharField()
    count = serializers.IntegerField()
    until = serializers.DateTimeField(allow_null=True)


class PodSerializer(serializers.ModelSerializer[Pod]):
    status = serializers.CharField(help_text="The phase, or Stopping or Stopped.")

    class Meta:
        model = Pod
        fields = [
            *("uid", "name", "role", "node", "phase", "status", "reason", "message"),
            *("failure_reason", "failure", "gpus", "restarts", "exit_code"),
            *("created_at", "started_at", "finished_at", "deleted_at"),
        ]


class LogQuery(serializers.Serializer[Any]):
    pod = serializers.CharField(default="", help_text="By default the first that failed, else the first.")
    container = serializers.CharField(default="")
    previous = serializers.BooleanField(
        default=False, help_text="Of the attempt before the container restarted."
    )
    lines = serializers.IntegerField(default=logs.DEFAULT_LINES, min_value=1, max_value=logs.MAX_LINES)


class LogSerializer(serializers.Serializer[Any]):
    pod = serializers.CharField()
    container = serializers.CharField()
    text = serializers.CharField()
