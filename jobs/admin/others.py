"""Everything beside jobs."""

from django.contrib import admin

from jobs.actions import SCHEDULE_ACTIONS
from jobs.admin.base import ReadOnlyAdmin
from jobs.browse.filters import AuditFilter, PriorityClassFilter, ScheduleFilter
from jobs.models import AuditEntry, Pod, PriorityClass, Queue, QueueEntry, Schedule


@admin.register(Schedule)
class ScheduleAdmin(ReadOnlyAdmin):
    shared_filter = ScheduleFilter
    shared_actions = SCHEDULE_ACTIONS
    list_display = (
        "name",
        "namespace",
        "kind",
        "schedule",
        "time_zone",
        "suspended",
        "owner",
        "last_scheduled_at",
    )
    list_filter = ("suspended", "namespace", "kind")


@admin.register(Queue)
class QueueAdmin(ReadOnlyAdmin):
    list_display = ("name", "namespace", "kind", "parent", "state", "waiting", "admitted")
    list_filter = ("kind", "state", "namespace")


@admin.register(QueueEntry)
class QueueEntryAdmin(ReadOnlyAdmin):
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
class PodAdmin(ReadOnlyAdmin):
    ordering = ("-id",)
    list_display = ("name", "namespace", "status", "role", "node", "gpus", "restarts", "created_at")


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    shared_filter = AuditFilter
    ordering = ("-at", "-id")
    list_display = ("at", "username", "via", "action", "namespace", "name", "outcome", "message")
    list_filter = ("action", "outcome", "via", "namespace")
