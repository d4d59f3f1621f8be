"""The shapes that the schedules resource reads and writes."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field
from rest_framework import serializers

from dashboard.api.base import Answered, InCluster
from jobs.browse import runs
from jobs.describe.description import Description
from jobs.models import Gap, Schedule
from jobs.schedules.timing import Timing


class ScheduleRequest(Timing):
    """Only for the schema. A new schedule takes its job's name and namespace."""

    job: Description | dict[str, Any] | None = Field(default=None, description="A description or a manifest.")
    from_job: str = Field(default="", description="In place of `job`, the UID of any past job.")


class ScheduleSerializer(InCluster):
    words = serializers.CharField(read_only=True)
    state = serializers.SerializerMethodField(
        help_text="Active, Overdue, Suspended, Ended, Invalid or Deleted."
    )
    message = serializers.SerializerMethodField()
    next_run_at = serializers.SerializerMethodField()

    class Meta:
        model = Schedule
        fields = [
            *("uid", "cluster", "namespace", "name", "api_version", "kind", "owner", "state", "message"),
            *("schedule", "words", "time_zone", "suspended", "concurrency_policy", "deadline"),
            *("job_kind", "gpus"),
            *("next_run_at", "last_scheduled_at", "created_at", "deleted_at"),
        ]

    def get_state(self, schedule: Schedule) -> str:
        return self._recent(schedule).state

    def get_message(self, schedule: Schedule) -> str:
        return self._recent(schedule).message

    def get_next_run_at(self, schedule: Schedule) -> datetime | None:
        return self._recent(schedule).next_run_at

    def _recent(self, schedule: Schedule) -> runs.Recent:
        if not hasattr(self, "_found"):
            listed: Any = self.parent.instance if self.parent else [schedule]
            self._found = {each.schedule.id: each for each in runs.recent(listed)}
        return self._found[schedule.id]


class ScheduleDetailSerializer(ScheduleSerializer):
    counts = serializers.SerializerMethodField(
        help_text="Runs by state, and slots Missed, Skipped or Unknown."
    )
    manifest = serializers.SerializerMethodField(help_text="A viewer sees `env` values masked.")

    class Meta(ScheduleSerializer.Meta):
        fields = [*ScheduleSerializer.Meta.fields, "counts", "manifest"]

    def get_counts(self, schedule: Schedule) -> dict[str, int]:
        return runs.tally(schedule)

    def get_manifest(self, schedule: Schedule) -> dict[str, Any]:
        return schedule.manifest_for(self.context["view"].actor.access)


class ScheduleAnswerSerializer(Answered, ScheduleSerializer):
    class Meta(ScheduleSerializer.Meta):
        fields = [*ScheduleSerializer.Meta.fields, "outcome", "detail"]


class GapSerializer(serializers.ModelSerializer[Gap]):
    state = serializers.CharField(help_text="Missed, Skipped or Unknown.")

    class Meta:
        model = Gap
        fields = ("state", "first", "last", "slots", "reason")


class PreviewQuery(serializers.Serializer[Any]):
    schedule = serializers.CharField(trim_whitespace=False)
    time_zone = serializers.CharField(default="", allow_blank=True)
    after = serializers.DateTimeField(required=False, help_text="By default, now.")

    def validate_after(self, after: datetime) -> datetime:
        if not 1970 < after.astimezone(UTC).year < 8000:
            raise serializers.ValidationError("This must be between the years 1971 and 7999.")
        return after


class PreviewSerializer(serializers.Serializer[Any]):
    next = serializers.ListField(child=serializers.DateTimeField())
    words = serializers.CharField()


class DeleteQuery(serializers.Serializer[Any]):
    cancel_runs = serializers.BooleanField(
        default=False, help_text="Delete its runs too, running ones included."
    )


class DryRunQuery(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField(default=False)
