from dataclasses import astuple, fields
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.base import ErrorSerializer
from jobs.browse.export_response import csv_response
from jobs.browse.usage import Figures, UsageQuery, report
from jobs.browse.usage.report import GROUPINGS
from jobs.models import Access


class FiguresSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(
        help_text="The value of `by` that these jobs share. It can be empty. "
        "Over several clusters, a namespace or a queue is `cluster/name`."
    )
    gpu_hours = serializers.FloatField()
    cpu_hours = serializers.FloatField()
    wait_hours = serializers.FloatField()
    median_wait_seconds = serializers.FloatField(allow_null=True, help_text="Of the jobs that finished.")
    p95_wait_seconds = serializers.FloatField(allow_null=True)
    finished = serializers.IntegerField()
    succeeded = serializers.IntegerField()
    failed = serializers.IntegerField()
    success_rate = serializers.FloatField(allow_null=True, help_text="Of those that succeeded or failed.")
    preemptions = serializers.IntegerField()
    preempted_gpu_hours = serializers.FloatField()


class _LocalTime(serializers.DateTimeField):
    def enforce_timezone(self, value: Any) -> Any:
        return value


class StepSerializer(serializers.Serializer[Any]):
    since = _LocalTime()
    until = _LocalTime()
    gpu_hours = serializers.DictField(child=serializers.FloatField())


class UsageSerializer(serializers.Serializer[Any]):
    since = _LocalTime()
    until = _LocalTime(help_text="The first moment after the period.")
    time_zone = serializers.CharField(source="period.zone")
    by = serializers.ChoiceField(GROUPINGS)
    total = FiguresSerializer()
    results = FiguresSerializer(source="groups", many=True)
    next = serializers.URLField(allow_null=True, default=None)
    steps = StepSerializer(many=True)
    failures_by_cause = serializers.DictField(child=serializers.IntegerField())
    failures_by_node = serializers.DictField(child=serializers.IntegerField())


class Usage(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # It would refuse `format=csv`.

    @extend_schema(
        parameters=[
            OpenApiParameter(name, description=each.extra.get("help_text", ""))
            for name, each in UsageQuery.base_filters.items()
        ],
        responses={200: UsageSerializer, "4XX": ErrorSerializer},
    )
    def get(self, request: Request) -> HttpResponseBase:
        """What was allocated to jobs, which is not how busy they kept it."""
        found = report(Access.of(request.user), request.query_params.dict())
        if request.query_params.get("format") != "csv":
            return Response(UsageSerializer(found).data)
        header = [found.by, *(each.name for each in fields(Figures)[1:])]
        return csv_response(f"usage-{found.since:%Y-%m-%d}.csv", header, map(astuple, found.groups))
