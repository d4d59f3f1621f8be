"""Everything beside jobs and schedules."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from jobs.actions import QUEUE_ACTIONS
from jobs.admin.base import ReadOnlyAdmin, SuperusersOnly, actor_of
from jobs.admin.long_lists import LongListAdmin
from jobs.browse import known
from jobs.browse.filters import AuditFilter, EvidenceFilter, PriorityClassFilter, TemplateFilter
from jobs.models import AuditEntry, Cluster, JobTemplate, Pod, PriorityClass, Queue, QueueEntry


class _NamespaceFilter(admin.AllValuesFieldListFilter):
    """Without the empty one of a cluster-wide row, which would be a link with no text."""

    def choices(self, changelist: Any) -> Any:
        return (each for each in super().choices(changelist) if each["display"])


@admin.register(Queue)
class QueueAdmin(ReadOnlyAdmin):
    shared_actions = QUEUE_ACTIONS
    list_display = ("name", "namespace", "kind", "parent", "state", "waiting", "admitted")
    list_filter = ("kind", "state", ("namespace", _NamespaceFilter))


class _OfJobsAdmin(LongListAdmin):
    """Of what each job leaves behind."""

    shared_filter = EvidenceFilter
    search_help_text = "Words find those still in the cluster. The start of a name finds past ones too."
    ordering = ("-id",)
    sortable_by = ("name", "created_at")
    sorted_as = {"created_at": "id"}


@admin.register(QueueEntry)
class QueueEntryAdmin(_OfJobsAdmin):
    list_display = (
        "name",
        "namespace",
        "queue",
        "priority",
        "priority_class",
        "in_line",
        "reason",
        "deleted_at",
    )
    list_filter = ("in_line",)


@admin.register(PriorityClass)
class PriorityClassAdmin(ReadOnlyAdmin):
    shared_filter = PriorityClassFilter
    ordering = ("-value", "-id")
    list_display = ("name", "kind", "value", "description")
    list_filter = ("kind",)


@admin.register(Pod)
class PodAdmin(_OfJobsAdmin):
    list_display = ("name", "namespace", "status", "role", "node", "gpus", "restarts", "created_at")


class _IndexedValues(admin.AllValuesFieldListFilter):
    """Django would read the whole log for the choices."""

    def __init__(self, field: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().__init__(field, request, *args, **kwargs)
        access, values = actor_of(request).access, known.values_of(field.model, field.name)
        if field.name == "namespace" and not access.superuser:
            visible = AuditEntry.objects.visible_to(access)
            values = access.namespaces or [each for each in values if visible.filter(namespace=each).exists()]
        self.lookup_choices = values  # type: ignore[assignment]


@admin.register(AuditEntry)
class AuditAdmin(LongListAdmin):
    shared_filter = AuditFilter
    counted_as = "audit entries"
    ordering = ("-at", "-id")
    list_display = ("at", "username", "via", "action", "namespace", "name", "outcome", "message")
    list_filter = (
        ("action", _IndexedValues),
        "outcome",
        ("via", _IndexedValues),
        ("namespace", _IndexedValues),
    )
    sortable_by = ("at",)


@admin.register(JobTemplate)
class TemplateAdmin(ReadOnlyAdmin):
    shared_filter = TemplateFilter
    ordering = ("namespace", "name")
    list_display = ("name", "namespace", "owner", "updated_at")


@admin.register(Cluster)
class ClusterAdmin(SuperusersOnly, admin.ModelAdmin[Cluster]):
    list_display = ("name", "url", "configured", "platform")
    fields = ("name", "url", "platform", "node_overrides", "yunikorn_url")
    readonly_fields = ("name", "url")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission
