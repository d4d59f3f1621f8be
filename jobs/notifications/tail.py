"""Follows a table that grows at its end.

Ids can commit out of order, so the stored cursor passes a row only a minute after it appeared. Until then
memory says which rows are done. After a restart those are read again, and the outbox refuses the doubles.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Max, Model

from jobs.notifications.models import Cursor

SETTLING = timedelta(seconds=3)  # A cause is amended as pods and Workloads arrive.
LONGEST_TRANSACTION = timedelta(minutes=1)
BATCH_SIZE = 250


class Tail:
    def __init__(self, model: type[Model]) -> None:
        self._rows = model._default_manager.order_by()
        self._table = model._meta.db_table
        self._appeared: dict[int, datetime] = {}
        self._done: set[int] = set()

    def is_waiting(self) -> bool:
        return len(self._appeared) > len(self._done)

    def skip_to_end(self) -> int:
        end: int = self._rows.aggregate(end=Max("pk"))["end"] or 0
        Cursor.objects.update_or_create(table=self._table, defaults={"position": end})
        return end

    def follow(self, now: datetime, deal_with: Callable[[list[int]], None]) -> None:
        cursor = Cursor.objects.filter(table=self._table).first()
        position = cursor.position if cursor else self.skip_to_end()
        ids = self._rows.filter(pk__gt=position).values_list("pk", flat=True)
        self._appeared = {id_: self._appeared.get(id_, now) for id_ in ids}
        self._done &= self._appeared.keys()
        ready = [id_ for id_ in self._older_than(now - SETTLING) if id_ not in self._done]
        for start in range(0, len(ready), BATCH_SIZE):
            deal_with(batch := ready[start : start + BATCH_SIZE])
            self._done.update(batch)
        if old := self._older_than(now - LONGEST_TRANSACTION):
            # A latecomer that is still settling holds the cursor back.
            end = min([old[-1], *(id_ - 1 for id_ in self._appeared.keys() - self._done)])
            Cursor.objects.filter(table=self._table, position__lt=end).update(position=end)

    def _older_than(self, moment: datetime) -> list[int]:
        return sorted(id_ for id_, appeared in self._appeared.items() if appeared <= moment)
