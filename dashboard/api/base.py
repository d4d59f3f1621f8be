"""What the resources share: rights, filters, paging, and how an action answers."""

from functools import cached_property
from typing import Any, ClassVar

from django.core.exceptions import MultipleObjectsReturned
from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.pagination import BasePagination
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from dashboard.api.authentication import user_now
from dashboard.api.errors import error_body
from jobs.actions import Action, Actor, Result, run
from jobs.actions.once import Once
from jobs.browse import export
from jobs.browse.filters import SharedFilter
from jobs.browse.paging import DEFAULT_LIMIT, MAX_LIMIT, in_order, page_of
from jobs.formats.problems import BadInput, Problem
from jobs.models import Outcome

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="Any text that is new for each request. A retry with the same one creates nothing more.",
)


class SharedFilterBackend(DjangoFilterBackend):
    def filter_queryset(self, request: Any, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        filters: type[SharedFilter] = view.filterset_class
        return filters.narrow(queryset, request.query_params) if view.action == "list" else queryset


class SharedPaging(BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        page = page_of(queryset, request.query_params, view.filterset_class.ORDERINGS)
        self._next = (
            replace_query_param(request.build_absolute_uri(), "cursor", page.next) if page.next else None
        )
        return page.rows

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self._next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": link},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        orderings = view.filterset_class.ORDERINGS
        both_ways = [sign + each.removeprefix("-") for each in orderings for sign in ("", "-")]
        schemas = {
            "ordering": {"type": "string", "enum": both_ways, "default": orderings[0]},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT},
            "cursor": {"type": "string", "description": "As `next` gives it."},
        }
        if view.model in export.SHEETS:
            schemas["format"] = {
                "type": "string",
                "enum": ["json", "csv"],
                "description": "`csv` streams the whole list, whatever `limit` and `cursor` say.",
            }
        return [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]


class Listed(mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    model: ClassVar[Any]
    filterset_class: ClassVar[type[SharedFilter]]
    filter_backends = (SharedFilterBackend,)
    pagination_class = SharedPaging
    parser_classes = (JSONParser, FormParser)
    lookup_field = "uid"

    @cached_property
    def actor(self) -> Actor:
        request = self.request
        actor = Actor.of(request.user, "api").only(request.query_params.get("cluster", "").strip())
        if request.method == "POST" and (key := request.headers.get(IDEMPOTENCY_KEY.name)):
            asked = (request.path, sorted(request.query_params.lists()), request.data)
            return actor.keyed(Once.of(request.user.pk, key, asked))
        return actor

    def get_object(self) -> Any:
        try:
            return super().get_object()
        except MultipleObjectsReturned as error:  # YuniKorn's queues have UIDs made from their names.
            raise BadInput(Problem("Several clusters have this. Say which.", "cluster")) from error

    def get_queryset(self) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.visible_to(self.actor.access).prefetch_related("cluster")
        return rows

    @property
    def wants_csv(self) -> bool:
        is_list = self.action_map.get("get") == "list" and self.request.method in ("GET", "HEAD")
        return is_list and self.model in export.SHEETS and self.request.GET.get("format") == "csv"

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        if self.wants_csv:  # Only its errors are rendered, and they are JSON like any other.
            return JSONRenderer(), JSONRenderer.media_type
        return super().perform_content_negotiation(request, force)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        if not self.wants_csv:
            return super().list(request, *args, **kwargs)
        rows = self.filter_queryset(self.get_queryset())
        ordered = in_order(rows, request.query_params, self.filterset_class.ORDERINGS)
        return export.download(ordered, self.actor.access, lambda: user_now(request))

    def act(self, action: Action[Any]) -> Response:
        target = self.get_object()
        (result,) = run(action, self.actor, [target])
        target.refresh_from_db()
        return answer(result, self.describe(result.created or target))

    def describe(self, row: Any) -> dict[str, Any]:
        return dict(self.get_serializer(row).data)


def answer(result: Result, subject: dict[str, Any]) -> Response:
    if not result.accepted:
        # Of several jobs, some may have been created.
        some = {"results": subject["results"]} if "results" in subject else {}
        return Response(error_body(result.message, result.problems) | some, result.status)
    return Response({**subject, "outcome": result.outcome, "detail": result.message}, result.status)


class InCluster(serializers.ModelSerializer[Any]):
    cluster = serializers.CharField(source="cluster.name", read_only=True)


class Answered(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(Outcome.choices, help_text="`pending` comes with status 202.")
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    message = serializers.CharField()
    field = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)


class ErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    problems = ProblemSerializer(many=True)


def valid(shape: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def answers(serializer: type[serializers.Serializer[Any]]) -> dict[int | str, Any]:
    return {200: serializer, 202: serializer, "4XX": ErrorSerializer, "5XX": ErrorSerializer}


def all_of(name: str, item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    return inline_serializer(
        name, {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    )


def whole(results: Any) -> Response:
    return Response({"results": results, "next": None})
