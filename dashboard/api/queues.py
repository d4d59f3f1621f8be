from dataclasses import asdict
from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from dashboard.api.base import Answered, InCluster, Listed, all_of, answers, valid, whole
from jobs.actions.queues import Drain, Hold, Reopen
from jobs.browse import occupants, remembered
from jobs.browse.filters import PriorityClassFilter, QueueFilter
from jobs.browse.lines import line_of
from jobs.browse.paging import DEFAULT_LIMIT, MAX_LIMIT
from jobs.browse.pools import Pool, pools_of
from jobs.models import PriorityClass, Queue


class QuotaSerializer(serializers.Serializer[Any]):
    """In the resource's own unit: devices, cores or bytes."""

    flavor = serializers.CharField()
    resource = serializers.CharField()
    nominal = serializers.FloatField(allow_null=True, help_text="Null where the queue draws on its parent's.")
    used = serializers.FloatField(help_text="Includes what is borrowed.")
    borrowed = serializers.FloatField()
    free = serializers.FloatField(
        allow_null=True, help_text="Includes what it could borrow. Null for no limit."
    )
    ceiling = serializers.FloatField(allow_null=True, help_text="The most that it could ever give.")


class QueueSerializer(InCluster):
    quotas = serializers.SerializerMethodField()

    class Meta:
        model = Queue
        fields = [
            *("uid", "cluster", "system", "namespace", "name", "kind", "parent", "state", "message"),
            *("strict", "preempts", "checks", "waiting", "admitted", "quotas"),
        ]

    @extend_schema_field(QuotaSerializer(many=True))
    def get_quotas(self, queue: Queue) -> list[dict[str, Any]]:
        return list(map(asdict, self.context["view"].pool_of(queue).balances))


class QueueAnswerSerializer(Answered, QueueSerializer):
    class Meta(QueueSerializer.Meta):
        fields = [*QueueSerializer.Meta.fields, "outcome", "detail"]


class OccupantSerializer(serializers.Serializer[Any]):
    """A job that you may not see has no UID, namespace or name."""

    uid = serializers.CharField(source="job.uid", allow_null=True, default=None)
    namespace = serializers.CharField(source="job.namespace", allow_null=True, default=None)
    name = serializers.CharField(source="job.name", allow_null=True, default=None)
    gpus = serializers.IntegerField()
    position = serializers.IntegerField(source="place.position", allow_null=True, default=None)


class LineQuery(serializers.Serializer[Any]):
    position = serializers.IntegerField(default=1, min_value=1, help_text="Where to start.")
    limit = serializers.IntegerField(default=DEFAULT_LIMIT, min_value=1, max_value=MAX_LIMIT)


class PriorityClassSerializer(InCluster):
    class Meta:
        model = PriorityClass
        fields = ("uid", "cluster", "name", "kind", "value", "description")


_ANSWERS = answers(QueueAnswerSerializer)


class Queues(mixins.RetrieveModelMixin, Listed):
    """The LocalQueues that you may see, the ClusterQueues they feed, and Volcano's and YuniKorn's."""

    model = Queue
    queryset = Queue.objects.none()
    filterset_class = QueueFilter
    serializer_class = QueueSerializer
    lookup_value_regex = "[^/]+"

    @cached_property
    def _pools(self) -> dict[int, Pool]:
        return {pool.queue.id: pool for pool in pools_of(self.actor.access).all}

    def pool_of(self, queue: Queue) -> Pool:
        return self._pools.get(queue.id) or Pool(queue)

    @extend_schema(parameters=[LineQuery], responses=all_of("Line", OccupantSerializer))
    @action(["GET"], detail=True)
    def line(self, request: Request, uid: str) -> Response:
        """The jobs that wait, in the scheduler's order."""
        asked = valid(LineQuery, request.query_params.dict())
        with remembered.briefly():
            line = line_of(self.pool_of(self.get_object()).line)
            found = occupants.waiting(line, self.actor.access, asked["position"] - 1, asked["limit"])
        onward = asked["position"] + asked["limit"]
        link = (
            replace_query_param(request.build_absolute_uri(), "position", onward)
            if onward <= len(line.ids)
            else None
        )
        return Response({"results": OccupantSerializer(found, many=True).data, "next": link})

    @extend_schema(responses=all_of("Holders", OccupantSerializer))
    @action(["GET"], detail=True)
    def holders(self, request: Request, uid: str) -> Response:
        """The jobs that hold its quota, which are those that draining would stop."""
        found = occupants.holding(self.pool_of(self.get_object()), self.actor.access)
        return whole(OccupantSerializer(found, many=True).data)

    @extend_schema(request=None, responses=_ANSWERS, description=Hold.consequence)
    @action(["POST"], detail=True)
    def hold(self, request: Request, uid: str) -> Response:
        return self.act(Hold())

    @extend_schema(request=None, responses=_ANSWERS, description=Drain.consequence)
    @action(["POST"], detail=True)
    def drain(self, request: Request, uid: str) -> Response:
        return self.act(Drain())

    @extend_schema(request=None, responses=_ANSWERS, description=Reopen.consequence)
    @action(["POST"], detail=True)
    def reopen(self, request: Request, uid: str) -> Response:
        return self.act(Reopen())


class PriorityClasses(Listed):
    """A WorkloadPriorityClass orders a queue; a PriorityClass is given to pods."""

    model = PriorityClass
    queryset = PriorityClass.objects.none()
    filterset_class = PriorityClassFilter
    serializer_class = PriorityClassSerializer
