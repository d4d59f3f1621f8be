from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from jobs.actions import JOB_ACTIONS
from jobs.admin.base import ReadOnlyAdmin, actor_of, narrow
from jobs.browse import counts
from jobs.browse.filters import JobFilter
from jobs.kinds.facts import State
from jobs.models import Job, Transition


def _shared(name: str) -> type[admin.SimpleListFilter]:
    class Shared(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            if "choices" not in vars(request):
                vars(request)["choices"] = counts.choices(actor_of(request).access)
            values = vars(request)["choices"].get(name, ["Active", "Finished", *State])
            # With no choices the admin would drop the filter, and list every job.
            return [(value, value) for value in values or filter(None, [self.value()])]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> QuerySet[Job]:
            value = self.value()
            return (
                narrow(JobFilter, queryset, **{name: [value] if name == "state" else value})
                if value
                else queryset
            )

    return Shared


class TransitionInline(admin.TabularInline[Transition, Job]):
    model = Transition
    fields = ("at", "state", "reason", "message")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # Whoever may see the job.


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    shared_filter = JobFilter
    shared_actions = JOB_ACTIONS
    list_display = (
        "name",
        "namespace",
        "kind",
        "state",
        "reason",
        "owner",
        "queue",
        "priority_class",
        "gpus",
        "created_at",
    )
    list_filter = tuple(map(_shared, ("state", "namespace", "kind", "queue", "owner")))
    inlines = (TransitionInline,)
