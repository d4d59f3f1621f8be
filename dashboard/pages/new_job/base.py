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

from jobs.actions import Actor, Result, Submission, rerun, submit, templates
from jobs.formats import manifests
from jobs.formats.problems import BadInput, Problem
from jobs.formats.quantities import describe_amount
from jobs.kinds.resources import gpus_in
from jobs.models import Access, Job, JobTemplate

View = Callable[[HttpRequest, Actor], HttpResponse]


def for_members(view: View) -> Callable[[HttpRequest], HttpResponse]:
    @never_cache
    @require_http_methods(["GET", "POST"])
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        actor = Actor.of(request.user, "page")
        if request.method == "GET" and not actor.access.submits_somewhere:
            return render(request, "new_job/refused.html", status=403)
        return view(request, actor)

    return guarded


def job_to_rerun(request: HttpRequest, actor: Actor) -> Job | None:
    """Not for a viewer, who would see its environment."""
    if not (uid := request.GET.get("rerun")):
        return None
    job = get_object_or_404(Job.objects.visible_to(actor.access), uid=uid)
    if not actor.access.can_submit(job.namespace):
        raise PermissionDenied
    return job


def carry_out(request: HttpRequest, actor: Actor, submission: Submission) -> Result:
    """Does what the button that was pressed says."""
    intent = request.POST.get("intent", "submit")
    if intent == "save":
        return templates.save(
            actor, submission.namespace, request.POST.get("template", ""), submission.source
        )
    submission.dry_run = intent != "submit"
    return submit(actor, submission)


def onward(request: HttpRequest, submission: Submission, result: Result) -> HttpResponse | None:
    """Leads to what was created, if all of it was."""
    if not (result.accepted and any(draft.result for draft in submission.drafts)):
        return None
    first, *others = submission.drafts
    messages.success(request, result.message if others else f"{first.named('name')}: {result.message}")
    for warning in submission.warnings:
        messages.warning(request, warning)
    response = redirect(result.created or "jobs")
    return HttpResponseClientRedirect(response.url) if HtmxDetails(request) else response


def feedback(submission: Submission, result: Result | None, earlier: Job | None) -> dict[str, Any]:
    context: dict[str, Any] = {"submission": submission, "result": result, "earlier": earlier}
    if len(submission.drafts) == 1 and (draft := submission.drafts[0]).job:
        total = draft.kind.requests(draft.job)
        context["totals"] = {
            "Pods": sum(role.replicas for role in draft.kind.roles(draft.job)),
            "GPUs": gpus_in(total),
            "CPU": describe_amount("cpu", total.get("cpu", 0)),
            "Memory": describe_amount("memory", total["memory"]) if "memory" in total else "0",
        }
        context["changes"] = rerun.changes(earlier, draft.accepted) if earlier and draft.accepted else ""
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
