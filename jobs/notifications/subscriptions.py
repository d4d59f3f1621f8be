"""Who may subscribe to what. The page, REST and the outbox all ask here."""

import re
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.formats.problems import BadInput, Problem
from jobs.models import Access, Gap, Transition
from jobs.models.access import NAMESPACE_PATTERN
from jobs.notifications.models import Destination, Occasion, Subscription
from jobs.notifications.tail import Tail


def of(user: User) -> QuerySet[Subscription]:
    return user.subscriptions.select_related("destination").order_by("namespace", "destination__name")


def destinations_for(access: Access) -> list[Destination]:
    enabled, seen = Destination.objects.filter(enabled=True), access.namespaces
    return [each for each in enabled if seen is None or any(map(each.takes, seen))]


def why_silent(subscription: Subscription, access: Access, namespace: str = "") -> str:
    """Why nothing is sent now about a namespace, by default the subscription's own."""
    destination, namespace = subscription.destination, namespace or subscription.namespace
    if namespace and access.namespaces is not None and namespace not in access.namespaces:
        return f"You may not see {namespace}."
    if namespace and not destination.takes(namespace):
        return f"{destination} is only for {', '.join(destination.only)}."
    if not destination.enabled:
        return f"{destination} is switched off."
    if destination.address_of(subscription.user) is None:
        return "Your account has no email address. Ask an administrator to add it."
    return ""


@transaction.atomic
def subscribe(
    user: User, *, destination: str, namespace: str, events: Collection[str]
) -> tuple[Subscription, bool]:
    """Also says whether it is new: one for the same destination and namespace has its events replaced."""
    access = Access.of(user)
    chosen = next((each for each in destinations_for(access) if each.name == destination), None)
    if chosen is None:
        raise BadInput(Problem("There is no such destination, or you may not use it.", "destination"))
    if namespace and not re.fullmatch(NAMESPACE_PATTERN, namespace):
        raise BadInput(Problem("This is not the name of a namespace.", "namespace"))
    if not (occasions := [each.value for each in Occasion if each in events]):
        raise BadInput(Problem("Choose at least one event.", "events"))
    wanted = {"user": user, "destination": chosen, "namespace": namespace}
    if reason := why_silent(Subscription(**wanted), access):
        raise BadInput(Problem(reason))
    if not Subscription.objects.exists():  # Nothing is followed while nobody listens.
        for model in (Transition, Gap):
            Tail(model).skip_to_end()
    changes = {"events": occasions}
    return Subscription.objects.update_or_create(changes, {**changes, "since": timezone.now()}, **wanted)
