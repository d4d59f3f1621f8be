"""Which controllers have work that is due, from one cheap query for each tick of the clock.

Asking the database, where a hint could be lost, also finds what another process has just asked for.
"""

import threading
import time
from enum import Enum, auto
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from jobs.models import Job, Schedule, WaitingResume
from jobs.notifications.models import Message
from jobs.schedules.kinds import CRON

TICK_SECONDS = 0.5
_NOW = "now"  # Holds the place of the time among the parameters.


class Item(Enum):
    LIMIT = auto()
    RESUME = auto()
    CRON = auto()
    MESSAGE = auto()


def _rows() -> dict[Item, QuerySet[Any]]:
    """These may include more than a controller acts on, but never less."""
    now = RawSQL("%s", [_NOW])
    return {
        Item.LIMIT: Job.objects.filter(due_at__lte=now),
        Item.RESUME: WaitingResume.objects.all(),
        Item.CRON: Schedule.objects.filter(source=CRON.key, deleted_at=None, due_at__lte=now),
        Item.MESSAGE: Message.objects.filter(due_at__lte=now),
    }


class Agenda:
    def __init__(self) -> None:
        self._queries = {
            item: rows.order_by().values("pk").query.sql_with_params() for item, rows in _rows().items()
        }
        self._lock = threading.Lock()
        self._tick = 0.0
        self._due: dict[Item, bool] = {}

    def has(self, item: Item) -> bool:
        with self._lock:
            if (tick := time.time() // TICK_SECONDS) != self._tick:
                self._due, self._tick = self._ask(), tick
            return self._due[item]

    def _ask(self) -> dict[Item, bool]:
        now, queries = connection.ops.adapt_datetimefield_value(timezone.now()), self._queries.values()
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {', '.join(f'EXISTS({sql})' for sql, _ in queries)}",
                [now if value == _NOW else value for _, values in queries for value in values],
            )
            return dict(zip(self._queries, map(bool, cursor.fetchone()), strict=True))
