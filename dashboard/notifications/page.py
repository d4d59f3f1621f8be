from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from jobs.formats.problems import BadInput, Problem
from jobs.models import Access, Tally
from jobs.notifications import subscriptions
from jobs.notifications.models import Occasion

_USUAL = (Occasion.FAILED, Occasion.CANNOT_START, Occasion.MISSED)


@require_http_methods(["GET", "HEAD", "POST"])
def notifications(request: HttpRequest) -> HttpResponse:
    user, posted = cast(User, request.user), request.method == "POST"
    asked = request.POST if posted else request.GET  # "Change" only fills in the form.
    destination, namespace = asked.get("destination", ""), asked.get("namespace", "")
    events = asked.getlist("events")
    problems: tuple[Problem, ...] = ()
    if posted:
        try:
            _, new = subscriptions.subscribe(
                user, destination=destination, namespace=namespace, events=events
            )
        except BadInput as error:
            problems = error.problems
        else:
            messages.success(request, "You are subscribed." if new else "Your subscription is changed.")
            return redirect("notifications")
    access = Access.of(user)
    rows = [(each, subscriptions.why_silent(each, access)) for each in subscriptions.of(user)]
    destinations = subscriptions.destinations_for(access)
    known = Tally.objects.visible_to(access).values_list("namespace", flat=True).distinct()
    named = [name for each in destinations for name in each.only] + [each.namespace for each, _ in rows]
    context = {
        "access": access,
        "rows": rows,
        "destinations": destinations,
        "namespaces": sorted({*known, *named} - {""}) if access.namespaces is None else access.namespaces,
        "occasions": Occasion.choices,
        "chosen": {"destination": destination, "namespace": namespace, "events": events if asked else _USUAL},
        "changing": any(
            (each.destination.name, each.namespace) == (destination, namespace) for each, _ in rows
        ),
        "problems": problems,
    }
    return render(request, "notifications.html", context, status=400 if problems else 200)


@require_POST
def unsubscribe(request: HttpRequest, id: int) -> HttpResponse:
    if subscriptions.of(cast(User, request.user)).filter(id=id).delete()[0]:
        messages.success(request, "You are unsubscribed.")
    return redirect("notifications")
