"""Keeps the usage sums in step with jobs: takes away what a job's life added before, and adds it anew."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import connection
from django.db.models import Model

from jobs import statements
from jobs.history.buckets import SUMS, Span, changes
from jobs.history.life import WAITING, Life
from jobs.kinds.facts import State
from jobs.mirror.ledger import JobFacts
from jobs.models.usage import ENDING, Cause, UsageBucket, UsageGroup
from jobs.statements import Names, Select

_group_of = attrgetter(*UsageGroup.BY)
_CAUSE = ("state", "reason", "node")
_AT_ONCE = 50  # Buckets in a statement.


class UsageChanges:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._sums: dict[Names, dict[tuple[int, str], int]] = defaultdict(lambda: defaultdict(int))
        self._endings: Counter[tuple[Names, int, int, Names]] = Counter()

    def add(self, job: JobFacts, life: Life, sign: int = 1) -> None:
        sums = self._sums[group := _group_of(job)]
        for moment, name, amount in changes(life):
            sums[moment, name] += sign * amount
        if job.finished_at:
            cause = (job.state, job.reason[:200] if job.state == State.FAILED else "", job.failed_node)
            waited = min(life.seconds(*WAITING), 2**32 - 1)
            self._endings[group, int(job.finished_at.timestamp()), waited, cause] += sign

    def save(self) -> None:
        sums = {
            (group, *key): amount
            for group, own in self._sums.items()
            for key, amount in own.items()
            if amount
        }
        endings = {key: count for key, count in self._endings.items() if count}
        groups = _ids(
            UsageGroup,
            UsageGroup.BY,
            [key[0] for key in sums] + [key[0] for key in endings],
            cluster=self._cluster_id,
        )
        causes = _ids(Cause, _CAUSE, (key[3] for key in endings))
        buckets: dict[tuple[int, int, int], dict[str, Any]] = defaultdict(
            lambda: {**dict.fromkeys(SUMS, 0.0), "endings": bytearray()}
        )
        for span in Span:
            for (group, moment, name), amount in sums.items():
                buckets[span.value, span.floor(moment), groups[group]][name] += amount
            for (group, moment, waited, cause), count in endings.items():
                key, ending = (
                    (span.value, span.floor(moment), groups[group]),
                    ENDING.pack(waited, causes[cause]),
                )
                if count > 0:
                    buckets[key]["endings"] += ending * count
                for _ in range(-count):
                    _take_back(key, ending)
        rows = [(*key, *values.values()) for key, values in buckets.items()]
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            with connection.cursor() as cursor:
                cursor.execute(_upsert(len(some)), [value for row in some for value in row])


def _ids(model: type[Model], columns: Names, wanted: Iterable[Names], **fixed: int) -> dict[Names, int]:
    """Creates the rows that are missing."""
    if not (keys := set(wanted)):
        return {}
    among: dict[str, Collection[Any]] = dict(zip(columns, map(set, zip(*keys, strict=True)), strict=True))
    select = Select(model, ("id", *columns), among | {name: [value] for name, value in fixed.items()})

    def known() -> dict[Names, int]:
        return {tuple(names): id_ for id_, *names in statements.read(select)[0]}

    if missing := keys - (found := known()).keys():
        names = (*columns, *fixed)
        statements.insert(model, names, [(*key, *fixed.values()) for key in sorted(missing)], unique=names)
        return known()
    return found


def _take_back(key: tuple[int, int, int], ending: bytes) -> None:
    bucket = UsageBucket.objects.filter(span=key[0], start=key[1], group=key[2])
    stored = bytes(bucket.values_list("endings", flat=True).first() or b"")
    # The latest are the likeliest to be corrected.
    for at in range(len(stored) - ENDING.size, -1, -ENDING.size):
        if stored[at : at + ENDING.size] == ending:
            bucket.update(endings=stored[:at] + stored[at + ENDING.size :])
            return


@cache
def _upsert(rows: int) -> str:
    """With plain parameters, since JSON holds no bytes, and SQLite may round a large number in it."""
    row = f"({', '.join(['%s'] * (len(SUMS) + 4))})"
    table, blob = UsageBucket._meta.db_table, connection.data_types["BinaryField"]
    added = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in SUMS)
    return (
        f"INSERT INTO {table} (span, start, group_id, {', '.join(SUMS)}, endings) "
        f"VALUES {', '.join([row] * rows)} ON CONFLICT (span, start, group_id) "
        f"DO UPDATE SET {added}, endings = CAST({table}.endings || excluded.endings AS {blob})"
    )
