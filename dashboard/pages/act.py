"""Says what an action will do, then does it and says what came of it."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from jobs.actions import JOB_ACTIONS, MAX_TARGETS, QUEUE_ACTIONS, SCHEDULE_ACTIONS, Action, Actor
from jobs.actions.confirmation import Confirmation
from jobs.models import Job, Queue, Schedule


@never_cache
@require_http_methods(["GET", "POST"])
def on_jobs(request: HttpRequest) -> HttpResponse:
    return _act(request, JOB_ACTIONS, Job, "jobs")


@never_cache
@require_http_methods(["GET", "POST"])
def on_schedules(request: HttpRequest) -> HttpResponse:
    return _act(request, SCHEDULE_ACTIONS, Schedule, "schedules")


@never_cache
@require_http_methods(["GET", "POST"])
def on_queues(request: HttpRequest) -> HttpResponse:
    return _act(request, QUEUE_ACTIONS, Queue, "queues")


def _act(
    request: HttpRequest,
    actions: Mapping[str, type[Action[Any]]],
    model: type[Job | Schedule | Queue],
    back: str,
) -> HttpResponse:
    confirmed, in_dialog = request.method == "POST", bool(HtmxDetails(request))
    data = request.POST if confirmed else request.GET
    actor, uids = Actor.of(request.user, "page"), data.getlist("uid")
    targets = list(model.objects.visible_to(actor.access).filter(uid__in=uids[:MAX_TARGETS]).order_by("name"))
    if data.get("do", "") not in actions or not targets or len(uids) > MAX_TARGETS:
        raise Http404
    asked = Confirmation(actions[data.get("do", "")], actor, targets, request, confirmed=confirmed)
    context: dict[str, Any] = {"asked": asked, "back": back, "in_dialog": in_dialog}
    if confirmed and asked.form.is_valid():
        results = context["results"] = asked.carry_out()
        context["to_retry"] = asked.to_retry(results)
        if len(results) == 1 and results[0][1].accepted:
            said = f"{targets[0].name}: {results[0][1].message}"
            if created := results[0][1].created:
                messages.success(request, said)
                return (
                    HttpResponseClientRedirect(created.get_absolute_url()) if in_dialog else redirect(created)
                )
            if in_dialog:
                return render(request, "parts/toast.html", {"message": said}, status=201)
            messages.success(request, said)
            return redirect(back)
    return render(request, "parts/action.html" if in_dialog else "action.html", context)
