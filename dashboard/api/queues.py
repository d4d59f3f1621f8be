from typing import Any

from rest_framework import serializers

from dashboard.api.base import InCluster, Listed
from jobs.browse.filters import PriorityClassFilter, QueueFilter
from jobs.models import PriorityClass, Queue


class QuotaSerializer(serializers.Serializer[Any]):
    """In the resource's own unit: devices, cores or bytes."""

    flavor = serializers.CharField()
    resource = serializers.CharField()
    nominal = serializers.FloatField(allow_null=True, help_text="Null where the queue draws on its parent's.")
    used = serializers.FloatField(help_text="Includes what is borrowed.")
    borrowed = serializers.FloatField()


class QueueSerializer(InCluster):
    quotas = QuotaSerializer(many=True)

    class Meta:
        model = Queue
        fields = [
            "uid",
            "cluster",
            "namespace",
            "name",
            "kind",
            "parent",
            "state",
            "message",
            "waiting",
            "admitted",
            "quotas",
        ]


class PriorityClassSerializer(InCluster):
    class Meta:
        model = PriorityClass
        fields = ("uid", "cluster", "name", "kind", "value", "description")


class Queues(Listed):
    """The LocalQueues that you may see, and the ClusterQueues that they feed."""

    model = Queue
    queryset = Queue.objects.none()
    filterset_class = QueueFilter
    serializer_class = QueueSerializer


class PriorityClasses(Listed):
    """A WorkloadPriorityClass orders a queue; a PriorityClass is given to pods."""

    model = PriorityClass
    queryset = PriorityClass.objects.none()
    filterset_class = PriorityClassFilter
    serializer_class = PriorityClassSerializer
