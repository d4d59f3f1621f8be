"""Two runs side by side: what was different?"""

from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard.pages import tags
from dashboard.pages.job import visible_job
from jobs.browse import compare as comparing
from jobs.browse import compare_manifests
from jobs.formats.problems import BadInput
from jobs.models import Access, Job


@never_cache
@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    access, uids = Access.of(request.user), list(dict.fromkeys(filter(None, request.GET.getlist("uid"))))
    if not uids:
        return redirect("jobs")
    jobs = [visible_job(access, uid) for uid in uids[:2]]
    context: dict[str, Any] = {"access": access, "jobs": jobs, "job": jobs[0]}
    if len(jobs) == 1:
        return _choose(request, jobs[0], access, context)
    left, right = jobs
    context |= {
        "left_out": len(uids) - 2,
        "facts": [
            (fact, [_shown(fact.label, value) for value in fact.values])
            for fact in comparing.facts(left, right, access)
        ],
        "diff": compare_manifests.diff(left, right, access, whole=bool(request.GET.get("whole"))),
    }
    return render(request, "compare.html", context)


def _choose(request: HttpRequest, job: Job, access: Access, context: dict[str, Any]) -> HttpResponse:
    try:
        context["candidates"] = comparing.candidates(job, access, request.GET.get("search", "").strip())
    except BadInput as error:
        context["error"] = error
    return render(request, "compare_choose.html", context, status=400 if "error" in context else 200)


def _shown(label: str, value: comparing.Value) -> str:
    if label == "State":
        return tags.state(str(value))
    if isinstance(value, timedelta):
        return tags.lasting(value)
    if isinstance(value, datetime):
        return tags.when(value)
    if isinstance(value, int | float):
        return f"{round(value, 2):,}".removesuffix(".0")
    return value or tags.when(None)
