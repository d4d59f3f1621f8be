"""How REST reads a manifest, and what it answers about its jobs, whether or not they were created."""

from collections.abc import Callable
from typing import IO, Any

from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from dashboard.api.base import Answered, ErrorSerializer
from dashboard.api.job_serializers import JobAnswerSerializer
from jobs.actions import Submission
from jobs.actions.drafts import Draft
from jobs.kinds.resources import gpus_in
from jobs.models import Job

Describe = Callable[[Job], dict[str, Any]]


class ManifestParser(BaseParser):
    """Whatever the content type: the action reads the bytes, so that it can name lines."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> dict[str, bytes]:
        return {"manifest": stream.read()}


def body_of(request: Request) -> bytes:
    body: bytes = dict(request.data).get("manifest", b"")
    return body


class ClusterQuery(serializers.Serializer[Any]):
    cluster = serializers.CharField(
        required=False, allow_blank=True, help_text="Needed if you may submit in several."
    )


class NamespaceQuery(serializers.Serializer[Any]):
    namespace = serializers.CharField(
        default="", allow_blank=True, help_text="For a manifest that names none."
    )


class SubmitQuery(NamespaceQuery):
    dry_run = serializers.BooleanField(default=False, help_text="Check it, and create nothing.")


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


def subject_of(submission: Submission, describe: Describe) -> dict[str, Any]:
    """One job is the answer itself. Several are its `results`."""
    found = [_one(draft, describe) for draft in submission.drafts]
    return (found[0] if len(found) == 1 else {"results": found}) | {"warnings": submission.warnings}


def _one(draft: Draft, describe: Describe) -> dict[str, Any]:
    said = {"outcome": draft.result.outcome, "detail": draft.result.message} if draft.result else {}
    if draft.row:
        return {**describe(draft.row), **said}
    total = draft.kind.requests(draft.job) if draft.is_built else {}
    return {
        "uid": draft.accepted["metadata"]["uid"] if draft.result and draft.result.accepted else None,
        "namespace": draft.named("namespace"),
        "name": draft.named("name"),
        "manifest": draft.accepted or draft.manifest,
        "totals": {
            "gpus": gpus_in(total),
            "cpu": float(total.get("cpu", 0)),
            "memory": int(total.get("memory", 0)),
        },
        **said,
    }
