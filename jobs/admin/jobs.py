from html import escape
from typing import Any
from urllib.parse import quote_plus

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from jobs.actions import JOB_ACTIONS
from jobs.admin.base import actor_of, narrow
from jobs.admin.long_lists import LongListAdmin
from jobs.browse import counts
from jobs.browse.filters import JobFilter
from jobs.kinds.facts import State
from jobs.models import Job, Transition

_SELECTED = ' class="selected"'


def _shared(name: str) -> type[admin.SimpleListFilter]:
    class Shared(admin.SimpleListFilter):
        title = parameter_name = name
        template = "admin/jobs/filter.html"

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            if "choices" not in vars(request):
                vars(request)["choices"] = counts.choices(actor_of(request).access)
            values = vars(request)["choices"].get(name, ["Active", "Finished", *State])
            # With no choices the admin would drop the filter, and list every job.
            return [(value, value) for value in values or filter(None, [self.value()])]

        def choices(self, changelist: ChangeList) -> Any:
            """As HTML, since a template takes long over hundreds of owners."""
            others, chosen = changelist.get_query_string(remove=[name]), self.value()
            start = f"{others}{'' if others == '?' else '&'}{name}="
            links: list[tuple[str | None, str, Any]] = [(None, others, "All")]
            links += [(value, start + quote_plus(value), label) for value, label in self.lookup_choices]
            items = (
                f'<li{_SELECTED * (value == chosen)}><a href="{escape(link)}">{escape(label)}</a></li>'
                for value, link, label in links
            )
            return [SafeString("".join(items))]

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
class JobAdmin(LongListAdmin):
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
    sortable_by = tuple(each for each in list_display if each != "reason")
    sorted_as = {"priority_class": "priority"}
    inlines = (TransitionInline,)
