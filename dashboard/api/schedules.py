from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api import job_serializers, submitting
from dashboard.api import schedule_serializers as shapes
from dashboard.api.base import IDEMPOTENCY_KEY, ErrorSerializer, Listed, all_of, answer, answers, valid, whole
from dashboard.api.submitting import body_of
from jobs.actions import Result, rerun
from jobs.actions.reading import Source, documents_in
from jobs.actions.schedules import DeleteSchedule, ResumeSchedule, RunNow, SuspendSchedule
from jobs.actions.scheduling import ScheduleSubmission, save_schedule
from jobs.browse import runs
from jobs.browse.filters import ScheduleFilter
from jobs.formats import cron
from jobs.formats.cron_words import in_words
from jobs.formats.objects import Json
from jobs.formats.problems import BadInput, Problem
from jobs.kinds import copies
from jobs.models import Job, Outcome, Schedule
from jobs.schedules.timing import times_of

_ANSWERS = answers(shapes.ScheduleAnswerSerializer)
_BODY = {"application/json": shapes.ScheduleRequest, "application/yaml": OpenApiTypes.STR}


class Schedules(mixins.RetrieveModelMixin, Listed):
    """CronJobs and Crons. `jobs/?schedule=UID` lists the runs of one."""

    model = Schedule
    queryset = Schedule.objects.none()
    filterset_class = ScheduleFilter

    def get_queryset(self) -> QuerySet[Any]:
        if self.action in ("retrieve", "gaps"):
            return Schedule.objects.with_deleted(self.actor.access)
        return super().get_queryset()

    def get_serializer_class(self) -> type[shapes.ScheduleSerializer]:
        return shapes.ScheduleDetailSerializer if self.action == "retrieve" else shapes.ScheduleSerializer

    def get_parsers(self) -> list[Any]:
        return [submitting.ManifestParser()]

    def describe(self, row: Any) -> dict[str, Any]:
        return (
            dict(job_serializers.JobSerializer(row, context=self.get_serializer_context()).data)
            if isinstance(row, Job)
            else super().describe(row)
        )

    @extend_schema(
        parameters=[submitting.ClusterQuery, submitting.SubmitQuery, IDEMPOTENCY_KEY],
        request=_BODY,
        responses={**_ANSWERS, 201: shapes.ScheduleAnswerSerializer},
    )
    def create(self, request: Request) -> Response:
        """From a CronJob or a Cron, or from a job and its timing. The job is first dry-run as yours."""
        return self._save(request, None)

    @extend_schema(parameters=[submitting.SubmitQuery], request=_BODY, responses=_ANSWERS)
    def partial_update(self, request: Request, uid: str) -> Response:
        """With `dry_run`, `warnings` says whether the edit would start a run at once."""
        return self._save(request, self.get_object())

    @extend_schema(
        parameters=[shapes.DeleteQuery], responses=_ANSWERS, description=DeleteSchedule.consequence
    )
    def destroy(self, request: Request, uid: str) -> Response:
        return self.act(DeleteSchedule(valid(shapes.DeleteQuery, request.query_params.dict())))

    @extend_schema(request=None, responses=_ANSWERS, description=SuspendSchedule.consequence)
    @action(["POST"], detail=True)
    def suspend(self, request: Request, uid: str) -> Response:
        return self.act(SuspendSchedule())

    @extend_schema(request=None, parameters=[shapes.DryRunQuery], responses=_ANSWERS)
    @action(["POST"], detail=True)
    def resume(self, request: Request, uid: str) -> Response:
        """`warnings` says if its controller will start a run at once. Ask first with `dry_run`."""
        schedule = self.get_object()
        caution = ResumeSchedule.caution(self.actor.access, schedule) if schedule.suspended else ""
        if valid(shapes.DryRunQuery, request.query_params.dict())["dry_run"]:
            response = answer(Result(Outcome.UNCHANGED, "Nothing was changed."), self.describe(schedule))
        else:
            response = self.act(ResumeSchedule())
        response.data["warnings"] = [caution] if caution else []
        return response

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=None,
        responses={201: job_serializers.JobAnswerSerializer, "4XX": ErrorSerializer},
        description=RunNow.consequence,
    )
    @action(["POST"], detail=True)
    def run(self, request: Request, uid: str) -> Response:
        return self.act(RunNow())

    @extend_schema(responses=all_of("Gaps", shapes.GapSerializer))
    @action(["GET"], detail=True)
    def gaps(self, request: Request, uid: str) -> Response:
        """The slots that got no run, newest first."""
        return whole(shapes.GapSerializer(runs.gaps(self.get_object()), many=True).data)

    @extend_schema(
        parameters=[shapes.PreviewQuery], responses={200: shapes.PreviewSerializer, 400: ErrorSerializer}
    )
    @action(["GET"], detail=False)
    def preview(self, request: Request) -> Response:
        """The next five times of a schedule."""
        asked = valid(shapes.PreviewQuery, request.query_params.dict())
        times = times_of(asked["schedule"], asked["time_zone"])
        found = {
            "next": cron.upcoming(times, asked.get("after") or timezone.now(), 5),
            "words": in_words(times),
        }
        return Response(shapes.PreviewSerializer(found).data)

    def _save(self, request: Request, editing: Schedule | None) -> Response:
        if editing:
            self.actor = self.actor.within(editing.cluster_id)
        source, timing = self._read(body_of(request), is_edit=bool(editing))
        query = valid(submitting.SubmitQuery, request.query_params.dict())
        submission = ScheduleSubmission(source, **query, timing=timing, editing=editing)
        result = save_schedule(self.actor, submission)
        subject = (
            self.describe(result.created)
            if result.created
            else {"manifest": copies.for_storage(submission.accepted)}
        )
        return answer(result, subject | {"warnings": submission.warnings})

    def _read(self, body: bytes, *, is_edit: bool) -> tuple[Source, Json]:
        first, *others = documents_in(body)
        if others or not isinstance(first.value, dict) or "apiVersion" in first.value:
            return body, {}
        timing = dict(first.value)
        job, past = timing.pop("job", None), timing.pop("from_job", None)
        if past and not job:
            row = get_object_or_404(Job.objects.visible_to(self.actor.access), uid=str(past))
            # Its environment must not reach a cluster where the same person has more rights.
            self.actor = self.actor.within(row.cluster_id)
            return rerun.copy_of(row, self.get_object().name if is_edit else row.name), timing
        if past or not (isinstance(job, dict | str) or (is_edit and job is None)):
            raise BadInput(Problem("Give either a description or a manifest here, or `from_job`.", "job"))
        return job or "", timing
