"""Submitting a manifest. The editor is never replaced after an error, so nothing typed is lost."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from jobs.actions import Actor, Submission, submit
from jobs.actions.base import Result, outcome_of
from jobs.browse import starters
from jobs.formats import manifests
from jobs.models import Outcome


@never_cache
@require_http_methods(["GET", "POST"])
def new_job(request: HttpRequest) -> HttpResponse:
    actor, in_place = Actor.of(request.user, "page"), bool(HtmxDetails(request))
    intent = request.POST.get("intent", "submit")
    submission = Submission(
        request.POST.get("manifest", ""), request.POST.get("namespace", "").strip(), intent == "check"
    )
    result = None
    if request.method == "POST":
        result = (
            outcome_of(lambda: _load(request, submission)) if intent == "load" else submit(actor, submission)
        )
        if result.accepted and intent not in ("load", "check"):
            messages.success(request, f"{submission.manifest['metadata']['name']}: {result.message}")
            for warning in submission.warnings:
                messages.warning(request, warning)
            onward = redirect(submission.job or "jobs")
            return HttpResponseClientRedirect(onward.url) if in_place else onward
    context = {"submission": submission, "result": result, "access": actor.access}
    status = result.status if result else 200 if actor.access.submits_somewhere else 403
    if in_place:
        return render(request, "parts/feedback.html", {**context, "loaded": intent == "load"}, status=status)
    namespaces = starters.namespaces(actor.access)
    return render(
        request,
        "new_job.html",
        {**context, "namespaces": namespaces, "examples": starters.examples(actor.access, namespaces)},
        status=status,
    )


def _load(request: HttpRequest, submission: Submission) -> Result:
    upload = request.FILES.get("file")
    if upload is None:
        return Result(Outcome.REFUSED, "Choose a file first.", 400)
    submission.source = manifests.decode(upload.read())
    return Result(Outcome.UNCHANGED, f"Loaded {upload.name}. Nothing is submitted yet.")
