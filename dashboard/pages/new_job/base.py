"""What the ways of making a job share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from dashboard.pages.new_job import timing
from jobs.actions import Actor, Result, Submission, rerun, submit, templates
from jobs.actions.cluster_choice import within_cluster_if_clear
from jobs.actions.once import Once, key_for_form
from jobs.actions.reading import Source
from jobs.actions.scheduling import ScheduleSubmission, is_schedule, save_schedule
from jobs.formats import manifests
from jobs.formats.problems import BadInput, Problem
from jobs.formats.quantities import describe_amount
from jobs.kinds.resources import gpus_in
from jobs.models import Access, Job, JobTemplate, Schedule

View = Callable[[HttpRequest, Actor], HttpResponse]


def for_members(view: View) -> Callable[[HttpRequest], HttpResponse]:
    @never_cache
    @require_http_methods(["GET", "POST"])
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        actor = Actor.of(request.user, "page")
        if request.method == "GET" and not actor.access.submits_somewhere:
            return render(request, "new_job/refused.html", {"access": actor.access}, status=403)
        return view(request, actor)

    return guarded


def in_one_cluster(view: View) -> View:
    """That of what it starts from, or the one named, or the only one. Otherwise it asks first."""

    @wraps(view)
    def narrowed(request: HttpRequest, actor: Actor) -> HttpResponse:
        is_get = request.method == "GET"
        if start := earlier_of(request, actor) or (is_get and template_to_use(request, actor.access)):
            actor = actor.within(start.cluster_id)
        else:
            actor = within_cluster_if_clear(
                actor.only(request.POST.get("cluster") or request.GET.get("cluster", ""))
            )
        if is_get and actor.access.names and len(actor.access.submits_in) != 1:
            return render(request, "new_job/choose.html", shared_context(request, actor.access))
        return view(request, actor.keyed(Once.of_form(request)))

    return narrowed


def shared_context(request: HttpRequest, access: Access) -> dict[str, Any]:
    usable = access.submits_in
    return {
        "access": access,
        "key": key_for_form(request),
        "chosen_cluster": access.label(usable[0]) if len(usable) == 1 else "",
        "destinations": [dict(access.names)[each] for each in access.everywhere.submits_in],
    }


def earlier_of(request: HttpRequest, actor: Actor) -> Job | Schedule | None:
    """The job to rerun or the schedule to edit. Not for a viewer, who would see its environment."""
    earlier: Job | Schedule
    if uid := request.GET.get("rerun"):
        earlier = get_object_or_404(Job.objects.visible_to(actor.access), uid=uid)
    elif uid := request.GET.get("edit"):
        earlier = get_object_or_404(Schedule.objects.visible_to(actor.access), uid=uid)
    else:
        return None
    if not actor.access.within(earlier.cluster_id).can_see_env(earlier.namespace):
        raise PermissionDenied
    return earlier


def submission_of(
    request: HttpRequest, source: Source, namespace: str, earlier: Job | Schedule | None
) -> Submission:
    """Of a schedule, if the form or the text says so."""
    editing = earlier if isinstance(earlier, Schedule) else None
    if not editing and is_schedule(source):
        return ScheduleSubmission(source, namespace)  # It has its own timing.
    if editing or request.POST.get(timing.SWITCH):
        given, opened_as = timing.read(request.POST), request.POST.get("opened_as", "")
        return ScheduleSubmission(source, namespace, timing=given, editing=editing, opened_as=opened_as)
    return Submission(source, namespace)


def carry_out(request: HttpRequest, actor: Actor, submission: Submission) -> Result:
    """Does what the button that was pressed says."""
    intent = request.POST.get("intent", "submit")
    if intent == "save":
        return templates.save(
            actor, submission.namespace, request.POST.get("template", ""), submission.source
        )
    submission.dry_run = intent != "submit"
    return (
        save_schedule(actor, submission)
        if isinstance(submission, ScheduleSubmission)
        else submit(actor, submission)
    )


def onward(request: HttpRequest, submission: Submission, result: Result) -> HttpResponse | None:
    """Leads to what was created, if all of it was."""
    scheduled = isinstance(submission, ScheduleSubmission) and submission.is_saved
    if not (result.accepted and (scheduled or any(draft.result for draft in submission.drafts))):
        return None
    messages.success(
        request, f"{result.created.name}: {result.message}" if result.created else result.message
    )
    for warning in submission.warnings:
        messages.warning(request, warning)
    response = redirect(result.created or ("schedules" if scheduled else "jobs"))
    return HttpResponseClientRedirect(response.url) if HtmxDetails(request) else response


def feedback(submission: Submission, result: Result | None, earlier: Job | Schedule | None) -> dict[str, Any]:
    context: dict[str, Any] = {"submission": submission, "result": result, "earlier": earlier}
    if len(submission.drafts) == 1 and (draft := submission.drafts[0]).is_built:
        total = draft.kind.requests(draft.job)
        context["totals"] = {
            "Pods": sum(role.replicas for role in draft.kind.roles(draft.job)),
            "GPUs": gpus_in(total),
            "CPU": describe_amount("cpu", total.get("cpu", 0)),
            "Memory": describe_amount("memory", total["memory"]) if "memory" in total else "0",
        }
        if isinstance(submission, ScheduleSubmission):
            context |= timing.feedback(submission)
        elif isinstance(earlier, Job) and draft.accepted:
            context["changes"] = rerun.changes(earlier, draft.accepted)
    return context


def template_to_use(request: HttpRequest, access: Access) -> JobTemplate | None:
    return template_numbered(request.GET["template"], access) if "template" in request.GET else None


def template_numbered(number: str, access: Access) -> JobTemplate:
    return get_object_or_404(
        JobTemplate.objects.visible_to(access),
        id=int(number) if number.isdecimal() and len(number) < 19 else 0,
    )


def uploaded(request: HttpRequest) -> str:
    """Raises BadInput."""
    if (upload := request.FILES.get("file")) is None:
        raise BadInput(Problem("Choose a file first."))
    return manifests.decode(upload.read())


def name_after(request: HttpRequest, earlier: Job | Schedule) -> str:
    """A schedule takes the name of the job that it is made from."""
    return (
        earlier.name
        if isinstance(earlier, Schedule) or timing.SWITCH in request.GET
        else rerun.next_name(earlier)
    )
