"""Pages that start after a row, not at an offset: none is slow, and new rows neither repeat nor hide any."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.db.models import F, Field, Model, Q, QuerySet
from django.http import QueryDict
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from jobs.browse import planner
from jobs.formats.problems import BadInput, Problem

DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    ordering: str
    next: str  # Cursors; empty at either end.
    previous: str

    def spanning(self, rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        """Those that lie neither on an earlier page nor on a later one."""
        key = _key(rows.model, self.ordering)
        for cursor in filter(
            None, (_decode(each, self.ordering, key) for each in (self.next, self.previous))
        ):
            for stretch in _stretches(key, cursor, self.ordering.startswith("-") != cursor.backwards):
                rows = rows.exclude(stretch)
        return rows


@dataclass(frozen=True)
class _Cursor:
    backwards: bool
    values: list[Any]  # Of the key.


def page_of(rows: QuerySet[Any, Any], query: QueryDict, orderings: Sequence[str]) -> Page:
    """Reads `ordering`, `limit` and `cursor` from the query. Raises BadInput."""
    ordering, limit = _ordering(query, orderings), _limit(query.get("limit"))
    key = _key(rows.model, ordering)
    cursor = _decode(query.get("cursor"), ordering, key)
    backwards = bool(cursor and cursor.backwards)
    descending = ordering.startswith("-") != backwards
    rows = rows.order_by(*(f"{'-' * descending}{field.name}" for field in key))
    found: list[Any] = []
    for stretch in _stretches(key, cursor, descending):
        if len(found) <= limit:
            found += planner.first(rows.filter(stretch), limit + 1 - len(found))
    more, found = len(found) > limit, found[:limit]
    if backwards:
        found.reverse()

    def cursor_at(index: int, backwards: bool) -> str:
        values = (getattr(found[index], field.name) for field in key)
        return urlsafe_base64_encode(orjson.dumps([ordering, backwards, *values]))

    return Page(
        found,
        ordering,
        next=cursor_at(-1, False) if found and (backwards or more) else "",
        previous=cursor_at(0, True) if found and (more if backwards else cursor) else "",
    )


def in_order(rows: QuerySet[Any, Any], query: QueryDict, orderings: Sequence[str]) -> QuerySet[Any, Any]:
    """Every page, end to end. Raises BadInput."""
    return sorted_by(rows, _ordering(query, orderings))


def sorted_by(rows: QuerySet[Any, Any], ordering: str) -> QuerySet[Any, Any]:
    field, *ties = _key(rows.model, ordering)
    sign = "-" * ordering.startswith("-")
    nulls_last = (F(field.name).desc if sign else F(field.name).asc)(nulls_last=True)
    return rows.order_by(nulls_last if field.null else ordering, *(sign + each.name for each in ties))


def _key(model: type[Model], ordering: str) -> list[Any]:
    """Ties go by age where an index has them so, and then by id."""
    by_age = [ordering.removeprefix("-"), "created_at"]
    is_indexed = any(each.fields == by_age and not each.condition for each in model._meta.indexes)
    return [model._meta.get_field(name) for name in (*(by_age if is_indexed else by_age[:1]), "id")]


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


def _decode(encoded: str | None, ordering: str, key: list[Field[Any, Any]]) -> _Cursor | None:
    if not encoded:
        return None
    try:
        made_for, backwards, *given = orjson.loads(urlsafe_base64_decode(encoded))
        values = [field.to_python(value) for field, value in zip(key, given, strict=True)]
        if made_for == ordering and None not in values[1:] and (key[0].null or values[0] is not None):
            in_utc = [each.astimezone(UTC) if isinstance(each, datetime) else each for each in values]
            return _Cursor(bool(backwards), in_utc)
    except ValueError, TypeError, OverflowError, ValidationError:
        pass
    raise BadInput(Problem("This is not a place in this list. Start again from the first page.", "cursor"))


def _stretches(key: list[Field[Any, Any]], cursor: _Cursor | None, descending: bool) -> list[Q]:
    """What lies beyond the cursor, in order, as runs of an index. Rows with no value always come last."""
    field, past = key[0], "lt" if descending else "gt"
    empty, filled = Q(**{f"{field.name}__isnull": True}), Q(**{f"{field.name}__isnull": False})
    if not cursor:
        return [filled, empty] if field.null else [Q()]
    (name, value), *ties = zip((each.name for each in key), cursor.values, strict=True)
    if value is None:
        return [empty & _beyond(ties, past), *([filled] if cursor.backwards else [])]
    if len(ties) == 1:
        found = [_beyond([(name, value), *ties], past)]
    else:
        found = [Q(**{name: value}) & _beyond(ties, past), _beyond([(name, value)], past)]
    return [*found, empty] if field.null and not cursor.backwards else found


def _beyond(place: list[tuple[str, Any]], past: str) -> Q:
    (name, value), *ties = place
    strictly = Q(**{f"{name}__{past}": value})
    # The first condition alone is what an index can use.
    return Q(**{f"{name}__{past}e": value}) & (strictly | _beyond(ties, past)) if ties else strictly
