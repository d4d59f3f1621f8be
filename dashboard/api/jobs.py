from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api import job_serializers as shapes
from dashboard.api.base import ErrorSerializer, Listed, answer, answers
from jobs.actions import JOB_ACTIONS, Result, Submission, run, submit
from jobs.actions.cancel import Cancel
from jobs.actions.priority import SetPriority
from jobs.actions.suspend import Resume, Suspend
from jobs.browse import logs
from jobs.browse.filters import JobFilter
from jobs.browse.timeline import timeline
from jobs.models import Job, Outcome

_ANSWERS = answers(shapes.JobAnswerSerializer)
_NOT_FOUND = Result(Outcome.REFUSED, "There is no such job, or you may not see it.", 404)


def _all_of(name: str, item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    return inline_serializer(
        name, {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    )


def _valid(shape: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class Jobs(mixins.RetrieveModelMixin, Listed):
    """Jobs, present and past."""

    model = Job
    queryset = Job.objects.none()
    filterset_class = JobFilter

    def get_serializer_class(self) -> type[shapes.JobSerializer]:
        return shapes.JobDetailSerializer if self.action == "retrieve" else shapes.JobSerializer

    def get_parsers(self) -> list[Any]:
        creating = self.action_map.get("post") == "create"
        return [shapes.ManifestParser()] if creating else super().get_parsers()

    @extend_schema(
        parameters=[shapes.SubmitQuery],
        request={"application/yaml": OpenApiTypes.STR, "application/json": OpenApiTypes.OBJECT},
        responses={**answers(shapes.UnseenSerializer), 201: shapes.SubmittedSerializer},
    )
    def create(self, request: Request) -> Response:
        """Creates a job from one manifest of at most 1 MiB, after a strict dry run."""
        submission = Submission(
            dict(request.data).get("manifest", b""), **_valid(shapes.SubmitQuery, request.query_params.dict())
        )
        result = submit(self.actor, submission)
        if submission.job:
            subject = self.get_serializer(submission.job).data
        else:
            named = submission.manifest.get("metadata", {})
            uid = None if submission.dry_run else named.get("uid")
            subject = {
                "uid": uid,
                "namespace": named.get("namespace"),
                "name": named.get("name"),
                "manifest": submission.manifest,
            }
        return answer(result, {**subject, "warnings": submission.warnings})

    @extend_schema(request=None, responses=_ANSWERS, description=Suspend.consequence)
    @action(["POST"], detail=True)
    def suspend(self, request: Request, uid: str) -> Response:
        return self.act(Suspend())

    @extend_schema(request=None, responses=_ANSWERS, description=Resume.consequence)
    @action(["POST"], detail=True)
    def resume(self, request: Request, uid: str) -> Response:
        return self.act(Resume())

    @extend_schema(request=None, responses=_ANSWERS, description=Cancel.consequence)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, uid: str) -> Response:
        return self.act(Cancel())

    @extend_schema(request=shapes.PrioritySerializer, responses=_ANSWERS, description=SetPriority.consequence)
    @action(["POST"], detail=True)
    def priority(self, request: Request, uid: str) -> Response:
        return self.act(SetPriority(_valid(shapes.PrioritySerializer, request.data)))

    @extend_schema(
        request=shapes.BulkSerializer,
        responses={200: _all_of("BulkResults", shapes.BulkResultSerializer), "4XX": ErrorSerializer},
    )
    @action(["POST"], detail=False)
    def bulk(self, request: Request) -> Response:
        """Acts on several jobs, with a result for each. One that is refused does not stop the others."""
        asked = _valid(shapes.BulkSerializer, request.data)
        jobs = list(self.get_queryset().filter(uid__in=asked["uids"]))
        results = run(JOB_ACTIONS[asked["action"]](asked), self.actor, jobs)
        by_uid = dict.fromkeys(asked["uids"], _NOT_FOUND) | {
            job.uid: each for job, each in zip(jobs, results, strict=True)
        }
        return _whole(
            [
                {"uid": uid, "outcome": each.outcome, "detail": each.message, "status": each.status}
                for uid, each in by_uid.items()
            ]
        )

    @extend_schema(responses=_all_of("Timeline", shapes.MomentSerializer))
    @action(["GET"], detail=True)
    def timeline(self, request: Request, uid: str) -> Response:
        """Every change of state and every action, oldest first."""
        return _whole(shapes.MomentSerializer(timeline(self.get_object()), many=True).data)

    @extend_schema(responses=_all_of("Pods", shapes.PodSerializer))
    @action(["GET"], detail=True)
    def pods(self, request: Request, uid: str) -> Response:
        """Every pod that the job has had."""
        return _whole(shapes.PodSerializer(self.get_object().pods(), many=True).data)

    @extend_schema(
        parameters=[shapes.LogQuery], responses={200: shapes.LogSerializer, "4XX": ErrorSerializer}
    )
    @action(["GET"], detail=True)
    def logs(self, request: Request, uid: str) -> Response:
        """The end of one pod's log, while the pod is in the cluster."""
        asked = _valid(shapes.LogQuery, request.query_params)
        log = logs.tail(self.get_object(), asked["pod"], asked["container"], asked["lines"])
        return Response(shapes.LogSerializer(log).data)


def _whole(results: Any) -> Response:
    return Response({"results": results, "next": None})
