"""Schedules are saved through the same action as everywhere else, never by writing their rows."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from jobs.actions import SCHEDULE_ACTIONS
from jobs.actions.once import Once, key_for_form
from jobs.actions.scheduling import ScheduleSubmission, save_schedule, template_as_written
from jobs.admin.base import actor_of
from jobs.admin.long_lists import LongListAdmin
from jobs.browse.filters import ScheduleFilter
from jobs.formats import manifests
from jobs.models import Schedule


class ScheduleForm(forms.Form):
    cluster = forms.ChoiceField()  # Only for someone who may submit in several.
    schedule = forms.CharField(help_text="Minute, hour, day of month, month and day of week.")
    time_zone = forms.CharField(initial="UTC", required=False)
    concurrency_policy = forms.ChoiceField(choices={each: each for each in ("Allow", "Forbid", "Replace")})
    history_limit = forms.IntegerField(required=False, help_text="Finished runs left in the cluster.")
    deadline = forms.DateTimeField(required=False, help_text="In UTC. No run starts after it.")
    opened_as = forms.CharField(required=False, widget=forms.HiddenInput)
    job = forms.CharField(
        widget=forms.Textarea({"rows": 24, "cols": 90}),
        help_text="A manifest or a description. The schedule takes its name and namespace.",
    )


@admin.register(Schedule)
class ScheduleAdmin(LongListAdmin):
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
        "edit",
    )
    sortable_by = list_display[:-1]
    list_filter = ("suspended", "namespace", "kind")
    exclude = ("manifest", "due_at", "settled_until")  # A viewer may not see the manifest's environment.

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).access.submits_somewhere

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        may_edit = actor_of(request).access.submits_somewhere
        return [each for each in super().get_list_display(request) if may_edit or each != "edit"]

    def get_urls(self) -> list[URLPattern]:
        editor = path(
            "<int:number>/edit/", self.admin_site.admin_view(self._editor), name="jobs_schedule_edit"
        )
        return [editor, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self._editor(request, None)

    @admin.display(description="")
    def edit(self, schedule: Schedule) -> str:
        return format_html('<a href="{}">Edit</a>', reverse("admin:jobs_schedule_edit", args=[schedule.id]))

    def _editor(self, request: HttpRequest, number: int | None) -> HttpResponse:
        actor, initial = actor_of(request), {}
        row = get_object_or_404(self.get_queryset(request), id=number) if number is not None else None
        access = actor.access.within(row.cluster_id) if row else actor.access
        if reason := access.why_not_act(row.namespace, row.owner) if row else access.why_submits_nowhere:
            context = {**self.admin_site.each_context(request), "title": "Not allowed", "subtitle": reason}
            return TemplateResponse(request, "admin/base_site.html", context, status=403)
        if row:
            job = manifests.dump(template_as_written(row))
            initial = row.schedule_kind.timing(row.manifest) | {
                "deadline": row.deadline,
                "job": job,
                "opened_as": row.schedule_kind.fingerprint(row.manifest),
            }
        form = ScheduleForm(request.POST or None, initial=initial)
        if len(names := list(map(access.label, access.submits_in))) > 1:
            form.fields["cluster"] = forms.ChoiceField(
                choices={"": "Choose one"} | {name: name for name in names}
            )
        else:
            del form.fields["cluster"]
        context = {
            "key": key_for_form(request),
            **self.admin_site.each_context(request),
            "form": form,
            "title": f"Edit {row}" if row else "Add schedule",
        }
        if form.is_valid():
            timing = dict(form.cleaned_data)
            job, opened_as = timing.pop("job"), timing.pop("opened_as")
            actor = actor.only(timing.pop("cluster", "")).keyed(Once.of_form(request))
            # Any warning is shown before anything is saved.
            for dry_run in (False,) if "anyway" in request.POST else (True, False):
                submission = ScheduleSubmission(
                    job, dry_run=dry_run, timing=timing, editing=row, opened_as=opened_as
                )
                result = save_schedule(actor, submission)
                if not result.accepted or submission.warnings or "check" in request.POST:
                    break
            if submission.is_saved:
                messages.success(request, result.message)
                return redirect("admin:jobs_schedule_changelist")
            context |= {"result": result, "warnings": submission.warnings}
        return TemplateResponse(request, "admin/schedule_form.html", context)
