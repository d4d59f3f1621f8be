from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import Answered, InCluster, Listed, answer, answers, valid
from dashboard.api.submitting import ClusterQuery
from jobs.actions import templates
from jobs.actions.cluster_choice import within_cluster_if_clear
from jobs.browse.filters import TemplateFilter
from jobs.models import JobTemplate


class TemplateSerializer(InCluster):
    class Meta:
        model = JobTemplate
        fields = ("id", "cluster", "namespace", "name", "owner", "source", "updated_at")


class NewTemplateSerializer(ClusterQuery):
    namespace = serializers.CharField(max_length=63)
    name = serializers.CharField()
    source = serializers.CharField(trim_whitespace=False, help_text="As for jobs.")  # type: ignore[assignment]


class Templates(mixins.RetrieveModelMixin, Listed):
    """Jobs that a team has saved, in the namespaces where you may submit. POST one's `source` to `jobs/`."""

    model = JobTemplate
    queryset = JobTemplate.objects.none()
    filterset_class = TemplateFilter
    serializer_class = TemplateSerializer
    lookup_field = "id"

    @extend_schema(
        parameters=[ClusterQuery],
        request=NewTemplateSerializer,
        responses={201: TemplateSerializer, **answers(TemplateSerializer)},
    )
    def create(self, request: Request) -> Response:
        """Replaces one of the same name, if it is yours or you are an operator."""
        asked = valid(NewTemplateSerializer, request.data)
        self.actor = within_cluster_if_clear(self.actor.only(asked.pop("cluster", "")))
        result = templates.save(self.actor, **asked)
        saved = self.get_queryset().filter(namespace=asked["namespace"], name=asked["name"]).first()
        return answer(result, self.get_serializer(saved).data)

    @extend_schema(responses=answers(Answered))
    def destroy(self, request: Request, id: str) -> Response:
        return answer(templates.delete(self.actor, self.get_object()), {})
