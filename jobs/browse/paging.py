"""Pages that start after a row, not at an offset: none is slow, and new rows neither repeat nor hide any."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.db.models import F, Field, Q, QuerySet
from django.http import QueryDict
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from jobs.formats.problems import BadInput, Problem

DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    ordering: str
    next: str  # Cursors; empty at either end.
    previous: str


@dataclass(frozen=True)
class _Cursor:
    backwards: bool
    value: Any
    id: int


def page_of(rows: QuerySet[Any, Any], query: QueryDict, orderings: Sequence[str]) -> Page:
    """Reads `ordering`, `limit` and `cursor` from the query. Raises BadInput."""
    ordering, limit = _ordering(query, orderings), _limit(query.get("limit"))
    field = rows.model._meta.get_field(ordering.removeprefix("-"))
    cursor = _decode(query.get("cursor"), ordering, field)
    backwards = bool(cursor and cursor.backwards)
    if cursor:
        rows = rows.filter(_beyond(cursor, field, descending=ordering.startswith("-") != backwards))
    found = list(_sorted(rows, ordering, backwards)[: limit + 1])
    more, found = len(found) > limit, found[:limit]
    if backwards:
        found.reverse()

    def cursor_at(index: int, backwards: bool) -> str:
        row = found[index]
        return urlsafe_base64_encode(orjson.dumps([ordering, backwards, getattr(row, field.name), row.id]))

    return Page(
        found,
        ordering,
        next=cursor_at(-1, False) if found and (backwards or more) else "",
        previous=cursor_at(0, True) if found and (more if backwards else cursor) else "",
    )


def in_order(rows: QuerySet[Any, Any], query: QueryDict, orderings: Sequence[str]) -> QuerySet[Any, Any]:
    """Every page, end to end. Raises BadInput."""
    return _sorted(rows, _ordering(query, orderings), backwards=False)


def _sorted(rows: QuerySet[Any, Any], ordering: str, backwards: bool) -> QuerySet[Any, Any]:
    field = rows.model._meta.get_field(ordering.removeprefix("-"))
    nulls = {"nulls_first" if backwards else "nulls_last": True} if field.null else {}
    if ordering.startswith("-") != backwards:
        return rows.order_by(F(field.name).desc(**nulls), "-id")
    return rows.order_by(F(field.name).asc(**nulls), "id")


def _ordering(query: QueryDict, orderings: Sequence[str]) -> str:
    asked = query.get("ordering") or orderings[0]
    fields = [ordering.removeprefix("-") for ordering in orderings]
    if asked.removeprefix("-") not in fields:
        raise BadInput(
            Problem(f"Choose one of {', '.join(fields)}, with a leading - to reverse it.", "ordering")
        )
    return asked


def _limit(asked: str | None) -> int:
    if not asked:
        return DEFAULT_LIMIT
    if not (asked.isdecimal() and len(asked) < 10 and int(asked)):
        raise BadInput(Problem(f"Give a whole number from 1 to {MAX_LIMIT}.", "limit"))
    return min(int(asked), MAX_LIMIT)


def _decode(encoded: str | None, ordering: str, field: Field[Any, Any]) -> _Cursor | None:
    if not encoded:
        return None
    try:
        made_for, backwards, value, row_id = orjson.loads(urlsafe_base64_decode(encoded))
        if made_for == ordering:
            value = field.to_python(value)
            value = value.astimezone(UTC) if isinstance(value, datetime) else value
            return _Cursor(bool(backwards), value, int(row_id))
    except (ValueError, TypeError, OverflowError, ValidationError):
        pass
    raise BadInput(Problem("This is not a place in this list. Start again from the first page.", "cursor"))


def _beyond(cursor: _Cursor, field: Field[Any, Any], descending: bool) -> Q:
    """Rows with no value come last in either order."""
    past = "lt" if descending else "gt"
    later_id, empty = Q(**{f"id__{past}": cursor.id}), Q(**{f"{field.name}__isnull": True})
    if cursor.value is None:
        return (empty & later_id) | ~empty if cursor.backwards else empty & later_id
    # The first condition alone is what an index can use.
    beyond = Q(**{f"{field.name}__{past}e": cursor.value}) & (
        Q(**{f"{field.name}__{past}": cursor.value}) | later_id
    )
    return beyond | empty if field.null and not cursor.backwards else beyond
