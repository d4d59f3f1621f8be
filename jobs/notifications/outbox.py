"""Who is told of an event, and how long the messages are kept."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from jobs.models import Access
from jobs.notifications import wording
from jobs.notifications.events import Event
from jobs.notifications.models import Delivery, Message, Subscription
from jobs.notifications.subscriptions import why_silent

KEPT = timedelta(days=30)


def post(events: Iterable[Event]) -> None:
    """Posting an event again changes nothing."""
    if not (events := list(events)):
        return
    subscriptions = Subscription.objects.select_related("user", "destination")
    rights = Access.of_users({each.user_id for each in subscriptions})
    followers = defaultdict(list)
    for each in subscriptions:
        if each.user_id in rights:
            followers[each.namespace, "" if each.namespace else each.user.username].append(each)
    messages = []
    for event in events:
        subject = event.subject
        recipients = {
            (each.destination_id, each.destination.address_of(each.user) or "")
            for each in followers[subject.namespace, ""] + followers["", subject.owner]
            if _wants(each, rights[each.user_id], event)
        }
        messages += [_message(event, *recipient) for recipient in sorted(recipients)]
    Message.objects.bulk_create(messages, ignore_conflicts=True)


def _wants(subscription: Subscription, access: Access, event: Event) -> bool:
    return (
        any(occasion in subscription.events for occasion in event.occasions)
        and event.seen_at >= subscription.since
        and event.subject.cluster_id in access.clusters
        and not why_silent(subscription, access.within(event.subject.cluster_id), event.subject.namespace)
    )


def _message(event: Event, destination_id: int, address: str) -> Message:
    return Message(
        event=event.key,
        destination_id=destination_id,
        address=address,
        tone=wording.tone(event),
        title=wording.title(event),
        body=wording.body(event),
        due_at=timezone.now(),
    )


def send_again(messages: QuerySet[Message]) -> int:
    undelivered = messages.exclude(state__in=(Delivery.SENT, Delivery.SENDING))
    return undelivered.update(state=Delivery.WAITING, due_at=timezone.now(), attempts=0)


def prune() -> None:
    old = Message.objects.filter(created_at__lt=timezone.now() - KEPT).exclude(state=Delivery.SENDING)
    if ids := list(old.values_list("id", flat=True)[:900]):
        Message.objects.filter(id__in=ids).delete()
