"""What the admin's lists share."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.options import Action as AdminAction
from django.contrib.admin.options import ActionLocation, IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.template.response import TemplateResponse

from jobs.actions import MAX_TARGETS, Action, Actor
from jobs.actions.confirmation import Confirmation
from jobs.admin.guards import Guarded
from jobs.browse import export
from jobs.browse.filters import SharedFilter
from jobs.formats.problems import BadInput


def actor_of(request: HttpRequest) -> Actor:
    """The admin asks many times in each request."""
    if "actor" not in vars(request):
        vars(request)["actor"] = Actor.of(request.user, "admin")
    actor: Actor = vars(request)["actor"]
    return actor


def narrow(filters: type[SharedFilter], rows: QuerySet[Any], **query: Any) -> QuerySet[Any]:
    try:
        return filters.narrow(rows, query)
    except BadInput as error:
        raise IncorrectLookupParameters(error) from error


class ClusterFilter(admin.SimpleListFilter):
    title = parameter_name = "cluster"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        # With no choices the admin would drop the filter, and list every row.
        return [(name, name) for name in actor_of(request).access.choices or filter(None, [self.value()])]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return narrow(SharedFilter, queryset, cluster=self.value())


class SuperusersOnly(Guarded):
    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(getattr(request.user, "is_superuser", False))

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission


class ReadOnlyAdmin(Guarded, admin.ModelAdmin[Any]):
    """Grants decide what staff see, as on the pages."""

    shared_filter: ClassVar[type[SharedFilter]] = SharedFilter
    shared_actions: ClassVar[Mapping[str, type[Action[Any]]]] = {}
    ordering: ClassVar[tuple[str, ...]] = ("-created_at", "-id")
    search_fields = ("name",)  # Only shows the box.
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_module_permission(self, request: HttpRequest) -> bool:
        return not actor_of(request).access.sees_nothing

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.visible_to(actor_of(request).access)
        return rows.order_by(*self.ordering)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [ClusterFilter, *super().get_list_filter(request)]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        access, (first, *others) = actor_of(request).access, super().get_list_display(request)

        def cluster(row: Any) -> str:  # Not the field, which would add a join.
            return access.label(row.cluster_id)

        return [first, cluster, *others] if access.choices else [first, *others]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return narrow(self.shared_filter, queryset, search=search_term), False

    def get_actions(
        self, request: HttpRequest, action_location: ActionLocation = ActionLocation.CHANGE_LIST
    ) -> dict[str, Any]:
        if action_location is not ActionLocation.CHANGE_LIST:
            return {}
        offered = self.shared_actions if actor_of(request).access.submits_somewhere else {}
        actions: dict[str, Any] = {
            name: (partial(_confirm_then_act, action), action.label) for name, action in offered.items()
        }
        if self.model in export.SHEETS:
            actions["export"] = (_export, "Export CSV")
        return {
            name: AdminAction(run, name, label, label, [action_location])
            for name, (run, label) in actions.items()
        }


def _export(model_admin: ReadOnlyAdmin, request: HttpRequest, rows: QuerySet[Any]) -> StreamingHttpResponse:
    return export.download(rows, actor_of(request).access)


def _confirm_then_act(
    action: type[Action[Any]], model_admin: ReadOnlyAdmin, request: HttpRequest, rows: QuerySet[Any]
) -> HttpResponse | None:
    targets = list(rows[: MAX_TARGETS + 1])
    if not 0 < len(targets) <= MAX_TARGETS:
        messages.error(request, f"Select from 1 to {MAX_TARGETS} at a time. Nothing was changed.")
        return None
    confirmed = "confirmed" in request.POST
    asked = Confirmation(action, actor_of(request), targets, request, confirmed=confirmed)
    if confirmed and asked.form.is_valid():
        for target, result in (results := asked.carry_out()):
            level = (
                messages.ERROR
                if not result.accepted
                else messages.WARNING
                if result.status == 202
                else messages.SUCCESS
            )
            messages.add_message(request, level, f"{target}: {result.message}")
        if not asked.to_retry(results):
            return None
    context = {**model_admin.admin_site.each_context(request), "title": f"{asked.title}?", "asked": asked}
    return TemplateResponse(request, "admin/confirm_action.html", context)
