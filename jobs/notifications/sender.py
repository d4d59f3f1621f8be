"""Empties the outbox, with a thread for each destination that has something due.

A message is claimed before it is sent. If the process dies between that and the answer, nobody can know
whether it arrived: it is marked unconfirmed for an administrator to judge, and is not sent twice.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from jobs.notifications.models import Delivery, Message
from jobs.notifications.transport import TIMEOUT_SECONDS, Line

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(hours=1)
MOST_ATTEMPTS = 33  # About a day.
CLAIM = timedelta(seconds=2 * TIMEOUT_SECONDS)
INTERRUPTED = "Runyard stopped while sending this, so it may or may not have arrived."


class Sender:
    def __init__(self) -> None:
        self._workers: dict[int, threading.Thread] = {}
        self._closing = threading.Event()

    def __call__(self) -> None:
        abandoned = Message.objects.filter(state=Delivery.SENDING, due_at__lte=timezone.now())
        if abandoned.exists():
            abandoned.update(state=Delivery.UNCONFIRMED, due_at=None, last_error=INTERRUPTED)
        self._workers = {id_: thread for id_, thread in self._workers.items() if thread.is_alive()}
        for id_ in set(_due().values_list("destination", flat=True)) - self._workers.keys():
            worker = threading.Thread(target=self._work, args=[id_], daemon=True)
            worker.start()
            self._workers[id_] = worker

    def close(self) -> None:
        """Gives the messages that are on their way some time to be confirmed."""
        self._closing.set()
        deadline = time.monotonic() + 10
        for worker in self._workers.values():
            worker.join(max(0, deadline - time.monotonic()))

    def _work(self, destination_id: int) -> None:
        line_to = cache(Line)
        due = _due().filter(destination=destination_id).select_related("destination").order_by("due_at", "id")
        try:
            # A failure ends the round, so a service that is down gets one attempt for each tick of the clock.
            while not self._closing.is_set() and (message := due.first()) and _attempt(message, line_to):
                pass
        except Exception:
            log.exception("Sending notifications failed, and will be tried again")
        finally:
            connection.close()


def _due() -> QuerySet[Message]:
    return Message.objects.filter(
        state=Delivery.WAITING, due_at__lte=timezone.now(), destination__enabled=True
    )


def _attempt(message: Message, line_to: Callable[[str, str], Line]) -> bool:
    line = line_to(message.destination.url, message.address)  # Slow at first, so it precedes the claim.
    row, attempts = Message.objects.filter(id=message.id), message.attempts + 1
    unclaimed = row.filter(state=Delivery.WAITING, due_at=message.due_at)
    if not unclaimed.update(state=Delivery.SENDING, due_at=timezone.now() + CLAIM, attempts=attempts):
        return True
    if not (error := line.send(message.title, message.body, message.tone)):
        row.update(state=Delivery.SENT, due_at=None, sent_at=timezone.now(), last_error="")
    elif attempts < MOST_ATTEMPTS:
        pause = min(FIRST_PAUSE * 2 ** (attempts - 1), LONGEST_PAUSE)
        row.update(state=Delivery.WAITING, due_at=timezone.now() + pause, last_error=error)
    else:
        row.update(state=Delivery.GIVEN_UP, due_at=None, last_error=error)
        log.warning("Gave up a notification to %s: %s", message.destination, error)
    return not error
