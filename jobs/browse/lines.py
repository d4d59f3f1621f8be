"""Who waits and who holds quota. Places are worked out when read: an admission would change them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from jobs import database, hints, statements
from jobs.browse import followed_lines, remembered
from jobs.browse.pools import Pool
from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.models import PriorityClass, QueueEntry, ReportedLine
from jobs.queues.facts import System


@dataclass(frozen=True)
class Place:
    position: int  # From 1.
    gpus_ahead: int


class Line:
    """The jobs that wait for one queue's quota, in its scheduler's order."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.ids, self._gpus = _reader_of(pool)()
        self.is_reported = self._follow_report()
        self._ahead = [0, *accumulate(self._gpus)]
        self.gpus = self._ahead[-1]

    @cached_property
    def _indexes(self) -> dict[int, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def place_of(self, entry_id: int) -> Place | None:
        index = self._indexes.get(entry_id)
        return None if index is None else Place(index + 1, self._ahead[index])

    def part(self, start: int, count: int) -> list[QueueEntry]:
        ids = self.ids[start : start + count]
        found = QueueEntry.objects.defer("placements").in_bulk(ids)
        return [found[id_] for id_ in ids if id_ in found]

    def _follow_report(self) -> bool:
        """Kueue knows things that we cannot see. Its report is used while it is of these very jobs."""
        (reports,) = statements.read(
            statements.Select(ReportedLine, ("order",), {"queue": [self.pool.queue.id]})
        )
        if not (order := reports and reports[0][0]):
            return False
        if len(order) < ReportedLine.PLACES and len(order) != len(self.ids):
            return False
        named = _waiting(self.pool).filter(name__in=[name for _, name, _ in order])
        *keys, ids = database.columns(named, "namespace", "name", "priority", "id")
        by_name = dict(zip(zip(*keys, strict=True), ids, strict=True))
        gpus = dict(zip(self.ids, self._gpus, strict=True))
        head = {id_: gpus[id_] for key in order if (id_ := by_name.get(tuple(key))) in gpus}
        if len(head) < len(order):
            return False
        self.ids, self._gpus = list(head | gpus), list((head | gpus).values())
        return True


@remembered.until(hints.LINES, hints.QUEUES, hints.CLUSTER)
def line_of(pool: Pool) -> Line:
    return Line(pool)


@remembered.until(hints.QUEUES, hints.CLUSTER)
def _reader_of(pool: Pool) -> Callable[[], list[list[Any]]]:
    """Building the query takes as long as running it."""
    if remembered.hears_hints() and pool.queue.system != System.VOLCANO:  # Whose ranks change with a class.
        return partial(followed_lines.ids_and_gpus, followed_lines.statement_of(_waiting(pool)))
    return partial(database.columns, _waiting(pool).order_by(*followed_lines.ORDER), "id", "gpus")


def _waiting(pool: Pool) -> QuerySet[QueueEntry]:
    queue = pool.queue
    fed = Q(pk=None)
    for feeder in (each.queue for each in (pool, *pool.children) if each.queue.namespace):
        if feeder.state not in ("Held", "Draining"):  # Kueue takes their jobs out of the line.
            fed |= Q(namespace=feeder.namespace, queue=feeder.name)
    waiting = QueueEntry.objects.filter(
        cluster=queue.cluster_id, system=queue.system, in_line=True, deleted_at=None
    )
    # A PodGroup has only the name of its class.
    value = PriorityClass.objects.filter(
        cluster=queue.cluster_id,
        source=POD_PRIORITY_CLASS.key,
        name=OuterRef("priority_class"),
        deleted_at=None,
    )
    rank = (
        Coalesce(Subquery(value.values("value")[:1]), Value(0))
        if queue.system == System.VOLCANO
        else F("priority")
    )
    return waiting.filter(fed if queue.system == System.KUEUE else Q(queue=queue.name)).alias(rank=rank)


def position_at(pool: Pool, entry: QueueEntry, priority: int) -> int:
    """Where it would stand with that priority, by `followed_lines.ORDER`."""
    earlier = Q(in_line_since__lt=entry.in_line_since) | Q(
        in_line_since=entry.in_line_since, uid__lt=entry.uid
    )
    return (
        1
        + _waiting(pool).exclude(id=entry.id).filter(Q(rank__gt=priority) | Q(earlier, rank=priority)).count()
    )


def holders(pool: Pool) -> QuerySet[QueueEntry]:
    """Those that hold quota in a queue or under it, the latest admitted first."""
    queue = pool.queue
    held = QueueEntry.objects.filter(cluster=queue.cluster_id, system=queue.system, deleted_at=None).exclude(
        held_in=""
    )
    if queue.namespace:
        held = held.filter(namespace=queue.namespace, queue=queue.name)
    else:
        names = [each.queue.name for each in pool.walk() if not (each.queue.namespace or each.is_cohort)]
        held = held.filter(held_in__in=names)
    return held.defer("placements").order_by("-held_since", "-id")
