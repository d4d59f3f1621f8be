"""Submitting manifests. The editor is never replaced after an error, so nothing typed is lost."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.middleware import HtmxDetails

from dashboard.pages.new_job import base, timing
from jobs.actions import Actor, Submission, rerun
from jobs.actions.base import Result, outcome_of
from jobs.actions.scheduling import template_as_written
from jobs.browse import starters
from jobs.formats import manifests
from jobs.formats.objects import Json
from jobs.models import Access, Outcome, Schedule


@base.for_members
@base.in_one_cluster
def editor(request: HttpRequest, actor: Actor) -> HttpResponse:
    earlier = base.earlier_of(request, actor)
    if request.method == "GET":
        template = base.template_to_use(request, actor.access)
        start = Submission(template.source, template.namespace) if template else Submission("")
        if isinstance(earlier, Schedule):
            start = Submission(manifests.dump(template_as_written(earlier)))
        elif earlier:
            start = Submission(manifests.dump(rerun.copy_of(earlier, base.name_after(request, earlier))))
        return page(request, actor.access, start, {"earlier": earlier})
    submission = base.submission_of(
        request, request.POST.get("manifest", ""), request.POST.get("namespace", "").strip(), earlier
    )
    loading = request.POST.get("intent") == "load"
    result = (
        outcome_of(lambda: _load(request, submission))
        if loading
        else base.carry_out(request, actor, submission)
    )
    if response := base.onward(request, submission, result):
        return response
    context = base.feedback(submission, result, earlier) | {
        "problems": [(each, timing.LABELS.get(each.field, "")) for each in result.problems]
    }
    if HtmxDetails(request):
        return render(request, "new_job/feedback.html", context | {"loaded": loading}, status=result.status)
    return page(request, actor.access, submission, context, result.status)


def page(
    request: HttpRequest, access: Access, submission: Submission, extra: Json | None = None, status: int = 200
) -> HttpResponse:
    context = {
        **base.shared_context(request, access),
        "submission": submission,
        "namespaces": starters.namespaces(access),
        **timing.context(request, (extra or {}).get("earlier")),
        "examples": starters.examples(access),
    }
    return render(request, "new_job/yaml.html", context | (extra or {}), status=status)


def _load(request: HttpRequest, submission: Submission) -> Result:
    submission.source = base.uploaded(request)
    return Result(Outcome.UNCHANGED, f"Loaded {request.FILES['file']}. Nothing is submitted yet.")
