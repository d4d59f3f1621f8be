from functools import cached_property
from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ErrorSerializer, Listed, all_of, valid, whole
from jobs.models import Access
from jobs.notifications import subscriptions
from jobs.notifications.models import Occasion, Subscription


class DestinationSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    service = serializers.CharField()
    personal = serializers.BooleanField(help_text="Whether each subscriber gets their own message.")
    namespaces = serializers.ListField(
        source="only", child=serializers.CharField(), help_text="Empty for any."
    )


class SubscriptionSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    destination = serializers.CharField(help_text="Its name.")
    namespace = serializers.CharField(
        allow_blank=True, default="", help_text="Empty for your own jobs and schedules."
    )
    events = serializers.ListField(child=serializers.ChoiceField(Occasion.choices))
    since = serializers.DateTimeField(read_only=True)
    problem = serializers.SerializerMethodField(help_text="Why nothing is sent at present, if so.")

    def get_problem(self, subscription: Subscription) -> str:
        return subscriptions.why_silent(subscription, self.context["view"].access)


class Destinations(viewsets.ViewSet):
    """Where you may have notifications sent. Superusers set these in the admin."""

    @extend_schema(responses=all_of("Destinations", DestinationSerializer))
    def list(self, request: Request) -> Response:
        offered = subscriptions.destinations_for(Access.of(request.user))
        return whole(DestinationSerializer(offered, many=True).data)


class Subscriptions(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Any]):
    """Your own subscriptions to notifications."""

    queryset = Subscription.objects.none()
    serializer_class = SubscriptionSerializer
    parser_classes = Listed.parser_classes
    lookup_field = "id"

    @cached_property
    def access(self) -> Access:
        return Access.of(self.request.user)

    def get_queryset(self) -> QuerySet[Subscription]:
        return subscriptions.of(cast(User, self.request.user))

    @extend_schema(responses=all_of("Subscriptions", SubscriptionSerializer))
    def list(self, request: Request) -> Response:
        return whole(self.get_serializer(self.get_queryset(), many=True).data)

    @extend_schema(
        responses={200: SubscriptionSerializer, 201: SubscriptionSerializer, "4XX": ErrorSerializer}
    )
    def create(self, request: Request) -> Response:
        """Replaces the events of one with the same destination and namespace."""
        asked = valid(SubscriptionSerializer, request.data)
        subscription, new = subscriptions.subscribe(cast(User, request.user), **asked)
        return Response(self.get_serializer(subscription).data, 201 if new else 200)
