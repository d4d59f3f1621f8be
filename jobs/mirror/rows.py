"""Moves facts in and out of their tables in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from django.db.models import Model, QuerySet

from jobs import statements
from jobs.kinds.facts import Facts
from jobs.models.base import Mirrored
from jobs.statements import Names

Values = dict[str, Any]


def names(facts: type[Facts]) -> Names:
    return tuple(facts.__dataclass_fields__)


def as_facts[F: Facts](facts: type[F], rows: Iterable[Sequence[Any]]) -> Iterator[tuple[F, Sequence[Any]]]:
    """Each row as facts, with the values that follow theirs."""
    columns = names(facts)
    for values in rows:
        made = object.__new__(facts)  # A frozen dataclass takes five times as long to set each field itself.
        vars(made).update(zip(columns, values, strict=False))
        yield made, values[len(columns) :]


def load[F: Facts](rows: QuerySet[Any], facts: type[F]) -> list[F]:
    return [each for each, _ in as_facts(facts, rows.values_list(*names(facts)))]


def save(model: type[Mirrored], cluster_id: int, rows: Iterable[tuple[Values, Values | None]]) -> None:
    """Inserts or updates by UID. Given a row as it is stored, it writes only the columns that changed."""
    new: list[Values] = []
    edited: list[Values] = []
    changed: set[str] = set()
    for row, stored in rows:
        if not stored:
            new.append(row)
        elif row != stored:
            edited.append(row)
            changed.update([name for name in row if row[name] != stored[name]])
    if edited:
        columns = tuple(sorted(changed))
        values = itemgetter("uid", *columns)
        statements.update(model, ("cluster", "uid"), columns, [(cluster_id, *values(row)) for row in edited])
    if new:
        _upsert(model, cluster_id, new)


def _upsert(model: type[Mirrored], cluster_id: int, rows: list[Values]) -> None:
    columns = tuple(rows[0])
    values, fixed = itemgetter(*columns), {"cluster": cluster_id, **_defaults(model, columns)}
    statements.insert(
        model,
        (*columns, *fixed),
        [(*values(row), *fixed.values()) for row in rows],
        unique=("uid", "cluster"),
        replacing=tuple(name for name in columns if name != "uid"),
    )


@cache
def _defaults(model: type[Model], given: Names) -> Values:
    others = (each for each in model._meta.fields if each.name not in ("id", "cluster", *given))
    return {each.name: each.get_default() for each in others if not each.generated}
