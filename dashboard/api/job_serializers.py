"""The shapes that the jobs resource reads and writes."""

from typing import IO, Any

from rest_framework import serializers
from rest_framework.parsers import BaseParser

from dashboard.api.base import Answered, ErrorSerializer, InCluster
from jobs.actions import JOB_ACTIONS, MAX_TARGETS
from jobs.actions.priority import SetPriority
from jobs.browse import lines, logs
from jobs.limits.summary import limits_in_words
from jobs.models import Job, Pod


class ManifestParser(BaseParser):
    """Whatever the content type: the action reads the bytes, so that it can name lines."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> dict[str, bytes]:
        return {"manifest": stream.read()}


class JobSerializer(InCluster):
    position = serializers.SerializerMethodField(help_text="Its place in its queue's line, from 1.")

    class Meta:
        model = Job
        fields = [
            "uid",
            "cluster",
            "namespace",
            "name",
            "api_version",
            "kind",
            "state",
            "reason",
            "message",
            "state_since",
            "queue",
            "position",
            "priority",
            "priority_class",
            "owner",
            "gpus",
            "suspendable",
            "schedule_uid",
            "schedule_name",
            "slot_at",
            "created_at",
            "started_at",
            "finished_at",
            "deleted_at",
        ]

    def get_position(self, job: Job) -> int | None:
        if not hasattr(self, "_positions"):
            self._positions = lines.positions(self.parent.instance if self.parent else [job])  # type: ignore[arg-type]
        return self._positions.get(job.uid)


class JobDetailSerializer(JobSerializer):
    manifest = serializers.SerializerMethodField(help_text="As last seen. A viewer sees `env` values masked.")

    roles = serializers.SerializerMethodField(
        help_text="Each with `name`, `replicas`, `gpus` in all and `image`."
    )
    limits = serializers.SerializerMethodField(help_text="Those that are enforced, in words.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "roles", "limits", "manifest"]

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


class SubmittedSerializer(JobAnswerSerializer):
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta(JobAnswerSerializer.Meta):
        fields = [*JobAnswerSerializer.Meta.fields, "warnings"]


class UnseenSerializer(Answered):
    """A dry run, or a job that the mirror has not seen yet."""

    uid = serializers.CharField(allow_null=True)
    namespace = serializers.CharField()
    name = serializers.CharField()
    manifest = serializers.DictField()
    totals = serializers.DictField(help_text="`gpus`, `cpu` in cores and `memory` in bytes.")
    warnings = serializers.ListField(child=serializers.CharField())


class ImportedSerializer(ErrorSerializer):
    description = serializers.DictField()
    not_carried_over = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was assumed or changed.")
    accepted = serializers.BooleanField(help_text="Whether it passed the dry run. If not, see `problems`.")
    manifest = serializers.DictField(required=False)


class NamespaceQuery(serializers.Serializer[Any]):
    namespace = serializers.CharField(
        default="", allow_blank=True, help_text="For a manifest that names none."
    )


class SubmitQuery(NamespaceQuery):
    dry_run = serializers.BooleanField(default=False, help_text="Check it, and create nothing.")


class PrioritySerializer(serializers.Serializer[Any]):
    priority_class = serializers.CharField(max_length=253)


class BulkSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(list(JOB_ACTIONS))
    uids = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=MAX_TARGETS)
    priority_class = serializers.CharField(max_length=253, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["action"] == SetPriority.name and "priority_class" not in attrs:
            raise serializers.ValidationError({"priority_class": "This is required to change priority."})
        return attrs


class BulkResultSerializer(Answered):
    uid = serializers.CharField()
    status = serializers.IntegerField(help_text="What a request for this job alone would have answered.")


class MomentSerializer(serializers.Serializer[Any]):
    """A change of state has `state` and `reason`; an action has `action`, `user` and `outcome`."""

    at = serializers.DateTimeField()
    state = serializers.CharField()
    reason = serializers.CharField()
    message = serializers.CharField()
    action = serializers.CharField()
    user = serializers.CharField()
    outcome = serializers.CharField()


class PodSerializer(serializers.ModelSerializer[Pod]):
    status = serializers.CharField(help_text="The phase, or Stopping or Stopped.")

    class Meta:
        model = Pod
        fields = [
            "uid",
            "name",
            "role",
            "node",
            "phase",
            "status",
            "reason",
            "message",
            "failure_reason",
            "failure",
            "gpus",
            "restarts",
            "exit_code",
            "created_at",
            "started_at",
            "finished_at",
            "deleted_at",
        ]


class LogQuery(serializers.Serializer[Any]):
    pod = serializers.CharField(default="", help_text="By default the first that failed, else the first.")
    container = serializers.CharField(default="")
    lines = serializers.IntegerField(default=logs.DEFAULT_LINES, min_value=1, max_value=logs.MAX_LINES)


class LogSerializer(serializers.Serializer[Any]):
    pod = serializers.CharField()
    container = serializers.CharField()
    text = serializers.CharField()
