"""Everything beside jobs and schedules."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from jobs.actions import QUEUE_ACTIONS
from jobs.admin.base import ReadOnlyAdmin, SuperusersOnly
from jobs.admin.long_lists import LongListAdmin
from jobs.browse.filters import AuditFilter, PriorityClassFilter, TemplateFilter
from jobs.models import AuditEntry, Cluster, JobTemplate, Pod, PriorityClass, Queue, QueueEntry


@admin.register(Queue)
class QueueAdmin(ReadOnlyAdmin):
    shared_actions = QUEUE_ACTIONS
    list_display = ("name", "namespace", "kind", "parent", "state", "waiting", "admitted")
    list_filter = ("kind", "state", "namespace")


@admin.register(QueueEntry)
class QueueEntryAdmin(LongListAdmin):
    ordering = ("-id",)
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
class PodAdmin(LongListAdmin):
    ordering = ("-id",)
    list_display = ("name", "namespace", "status", "role", "node", "gpus", "restarts", "created_at")


@admin.register(AuditEntry)
class AuditAdmin(LongListAdmin):
    shared_filter = AuditFilter
    ordering = ("-at", "-id")
    list_display = ("at", "username", "via", "action", "namespace", "name", "outcome", "message")
    list_filter = ("action", "outcome", "via", "namespace")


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
