from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api import job_serializers as shapes
from dashboard.api import submitting
from dashboard.api.base import IDEMPOTENCY_KEY, ErrorSerializer, Listed, all_of, answer, answers, valid, whole
from dashboard.api.errors import error_body
from dashboard.api.submitting import body_of, subject_of
from jobs.actions import JOB_ACTIONS, Result, Submission, run, submit
from jobs.actions.cancel import Cancel
from jobs.actions.cluster_choice import within_cluster_if_clear
from jobs.actions.move import Move
from jobs.actions.priority import SetPriority, choices_for
from jobs.actions.rerun import Rerun
from jobs.actions.suspend import Resume, Suspend
from jobs.browse import logs, starters
from jobs.browse.filters import JobFilter
from jobs.browse.timeline import timeline
from jobs.describe import importers
from jobs.describe.description import Description
from jobs.formats import manifests
from jobs.models import Job, Outcome

_ANSWERS = answers(shapes.JobAnswerSerializer)
_NOT_FOUND = Result(Outcome.REFUSED, "There is no such job, or you may not see it.", 404)


class Jobs(mixins.RetrieveModelMixin, Listed):
    """Jobs, present and past."""

    model = Job
    queryset = Job.objects.none()
    filterset_class = JobFilter

    def get_serializer_class(self) -> type[shapes.JobSerializer]:
        return shapes.JobDetailSerializer if self.action == "retrieve" else shapes.JobSerializer

    def get_parsers(self) -> list[Any]:
        creating = self.action_map.get("post") in ("create", "import_job")
        return [submitting.ManifestParser()] if creating else super().get_parsers()

    @extend_schema(
        parameters=[submitting.ClusterQuery, submitting.SubmitQuery, IDEMPOTENCY_KEY],
        request={"application/yaml": OpenApiTypes.STR, "application/json": Description},
        responses={**answers(submitting.UnseenSerializer), 201: submitting.SubmittedSerializer},
    )
    def create(self, request: Request) -> Response:
        """Creates jobs from manifests or descriptions, at most 1 MiB, after a strict dry run of them all.

        With several jobs, the answer lists them as `results`.
        """
        submission = Submission(
            body_of(request), **valid(submitting.SubmitQuery, request.query_params.dict())
        )
        return answer(submit(self.actor, submission), subject_of(submission, self.describe))

    @extend_schema(
        parameters=[submitting.ClusterQuery, submitting.NamespaceQuery],
        request={"text/plain": OpenApiTypes.STR},
        responses={200: submitting.ImportedSerializer, "4XX": ErrorSerializer},
    )
    @action(["POST"], detail=False, url_path="import")
    def import_job(self, request: Request) -> Response:
        """Turns a Vertex AI CustomJob or a Submarine `job run` command into a description, and dry-runs it.

        Nothing is created. POST the `description` to `jobs/` for that.
        """
        imported = importers.convert(
            manifests.decode(body_of(request)),
            starters.offer(within_cluster_if_clear(self.actor).access).nodes,
        )
        namespace = valid(submitting.NamespaceQuery, request.query_params.dict())["namespace"]
        description = imported.description.plain() | ({"namespace": namespace} if namespace else {})
        submission = Submission(description, dry_run=True)
        result = submit(self.actor, submission)
        preview = subject_of(submission, self.describe) | error_body(result.message, result.problems)
        said = {"not_carried_over": imported.not_carried_over, "notes": imported.notes}
        return Response({"description": description, **said, "accepted": result.accepted, **preview})

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=None,
        responses={**_ANSWERS, 201: shapes.JobAnswerSerializer},
        description=Rerun.consequence,
    )
    @action(["POST"], detail=True)
    def rerun(self, request: Request, uid: str) -> Response:
        return self.act(Rerun())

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
        return self.act(SetPriority(valid(shapes.PrioritySerializer, request.data)))

    @extend_schema(responses=all_of("Outlooks", shapes.OutlookSerializer))
    @action(["GET"], detail=True)
    def outlook(self, request: Request, uid: str) -> Response:
        """For each priority class that you may use, where the job would stand and whom it may preempt."""
        return whole(
            shapes.OutlookSerializer(choices_for(self.actor.access, [self.get_object()]), many=True).data
        )

    @extend_schema(request=shapes.MoveSerializer, responses=_ANSWERS, description=Move.consequence)
    @action(["POST"], detail=True)
    def queue(self, request: Request, uid: str) -> Response:
        return self.act(Move(valid(shapes.MoveSerializer, request.data)))

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=shapes.BulkSerializer,
        responses={200: all_of("BulkResults", shapes.BulkResultSerializer), "4XX": ErrorSerializer},
    )
    @action(["POST"], detail=False)
    def bulk(self, request: Request) -> Response:
        """Acts on several jobs, with a result for each. One that is refused does not stop the others."""
        asked = valid(shapes.BulkSerializer, request.data)
        jobs = list(self.get_queryset().filter(uid__in=asked["uids"]))
        results = run(JOB_ACTIONS[asked["action"]](asked), self.actor, jobs)
        by_uid = dict.fromkeys(asked["uids"], _NOT_FOUND) | {
            job.uid: each for job, each in zip(jobs, results, strict=True)
        }
        return whole(
            [
                {"uid": uid, "outcome": each.outcome, "detail": each.message, "status": each.status}
                for uid, each in by_uid.items()
            ]
        )

    @extend_schema(responses=all_of("Timeline", shapes.MomentSerializer))
    @action(["GET"], detail=True)
    def timeline(self, request: Request, uid: str) -> Response:
        """Every change of state, action, warning and gap, oldest first."""
        return whole(shapes.MomentSerializer(timeline(self.get_object()), many=True).data)

    @extend_schema(responses=all_of("Pods", shapes.PodSerializer))
    @action(["GET"], detail=True)
    def pods(self, request: Request, uid: str) -> Response:
        """Every pod that the job has had."""
        return whole(shapes.PodSerializer(self.get_object().pods(), many=True).data)

    @extend_schema(
        parameters=[shapes.LogQuery], responses={200: shapes.LogSerializer, "4XX": ErrorSerializer}
    )
    @action(["GET"], detail=True)
    def logs(self, request: Request, uid: str) -> Response:
        """The end of one pod's log, while the pod is in the cluster."""
        asked = valid(shapes.LogQuery, request.query_params)
        log = logs.tail(
            self.get_object(), asked["pod"], asked["container"], asked["lines"], previous=asked["previous"]
        )
        return Response(shapes.LogSerializer(log).data)
