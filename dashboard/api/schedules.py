from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import Answered, InCluster, Listed, answers
from jobs.actions.schedules import ResumeSchedule, SuspendSchedule
from jobs.browse.filters import ScheduleFilter
from jobs.models import Schedule


class ScheduleSerializer(InCluster):
    class Meta:
        model = Schedule
        fields = [
            "uid",
            "cluster",
            "namespace",
            "name",
            "api_version",
            "kind",
            "owner",
            "schedule",
            "time_zone",
            "suspended",
            "concurrency_policy",
            "job_kind",
            "last_scheduled_at",
            "created_at",
        ]


class ScheduleAnswerSerializer(Answered, ScheduleSerializer):
    class Meta(ScheduleSerializer.Meta):
        fields = [*ScheduleSerializer.Meta.fields, "outcome", "detail"]


_ANSWERS = answers(ScheduleAnswerSerializer)


class Schedules(mixins.RetrieveModelMixin, Listed):
    """CronJobs and KubeDL Crons. `jobs/?schedule=UID` lists the runs of one."""

    model = Schedule
    queryset = Schedule.objects.none()
    filterset_class = ScheduleFilter
    serializer_class = ScheduleSerializer

    @extend_schema(request=None, responses=_ANSWERS, description=SuspendSchedule.consequence)
    @action(["POST"], detail=True)
    def suspend(self, request: Request, uid: str) -> Response:
        return self.act(SuspendSchedule())

    @extend_schema(request=None, responses=_ANSWERS, description=ResumeSchedule.consequence)
    @action(["POST"], detail=True)
    def resume(self, request: Request, uid: str) -> Response:
        return self.act(ResumeSchedule())
