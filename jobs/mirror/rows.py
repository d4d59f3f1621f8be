"""Moves facts in and out of their tables in bulk."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from django.db.models import QuerySet

from jobs.kinds.facts import Facts
from jobs.models.base import Mirrored

F = TypeVar("F", bound=Facts)


def load(rows: QuerySet[Any], facts: type[F], *extra: str) -> Iterator[tuple[F, tuple[Any, ...]]]:
    """Each row as facts, with the values of the `extra` columns."""
    columns = [each.name for each in fields(facts)]
    for values in rows.values_list(*columns, *extra):
        yield facts(**dict(zip(columns, values, strict=False))), values[len(columns) :]


def save(model: type[Mirrored], cluster_id: int, rows: Sequence[dict[str, Any]]) -> list[int]:
    """Inserts or updates by UID, and returns the ids."""
    if not rows:
        return []
    saved = model._default_manager.bulk_create(
        [model(cluster_id=cluster_id, **row) for row in rows],
        update_conflicts=True,
        unique_fields=["uid", "cluster"],
        update_fields=[column for column in rows[0] if column != "uid"],
    )
    return [row.pk for row in saved]
