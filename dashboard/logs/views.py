from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from dashboard.pages.job import visible_job
from jobs.browse import logs
from jobs.cluster import ClusterError
from jobs.formats.terminal import plain
from jobs.models import Access


@never_cache
def log(request: HttpRequest, uid: str) -> HttpResponse:
    job, pod = visible_job(Access.of(request.user), uid), request.GET.get("pod", "")
    try:
        tail = logs.tail(job, pod)
    except ClusterError as error:
        return render(request, "parts/job_log.html", {"job": job, "pod": pod, "error": error.message})
    context = {"job": job, "pod": pod, "log": tail, "text": plain(tail.text), "lines": logs.DEFAULT_LINES}
    return render(request, "parts/job_log.html", context)
