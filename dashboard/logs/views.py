from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from dashboard.logs.choice import Choice
from dashboard.pages.job import visible_job
from jobs.models import Access


@never_cache
def log(request: HttpRequest, uid: str) -> HttpResponse:
    access = Access.of(request.user)
    context = {
        "access": access,
        "job": visible_job(access, uid),
        "log_choice": Choice.of(request.GET),
        "log_search": request.GET.get("search", ""),
    }
    return render(request, "logs.html", context)
