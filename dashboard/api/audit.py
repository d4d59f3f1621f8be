from dashboard.api.base import InCluster, Listed
from jobs.browse.filters import AuditFilter
from jobs.models import AuditEntry


class AuditEntrySerializer(InCluster):
    class Meta:
        model = AuditEntry
        fields = [
            "id",
            "at",
            "username",
            "via",
            "action",
            "cluster",
            "namespace",
            "kind",
            "name",
            "uid",
            "before",
            "after",
            "outcome",
            "message",
        ]


class Audit(Listed):
    """Every attempt at an action in the namespaces that you may see, refused ones too."""

    model = AuditEntry
    queryset = AuditEntry.objects.none()
    filterset_class = AuditFilter
    serializer_class = AuditEntrySerializer
