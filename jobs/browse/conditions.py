"""The conditions of a query on jobs, read back from it, so that filters and rights are written once."""

from collections.abc import Collection, Iterator
from typing import Any

from django.core.exceptions import EmptyResultSet, FullResultSet
from django.db.models import Q, QuerySet
from django.db.models.expressions import Col
from django.db.models.lookups import Lookup
from django.db.models.sql.where import AND, WhereNode

from jobs.models import Job

SEEKS = ("exact", "in", "gt", "gte", "lt", "lte", "isnull")  # What an index can answer.


def on(where: WhereNode, fields: Collection[str]) -> list[Q]:
    """Those that every row must meet, and that name only these fields."""
    return list(filter(None, (_as_q(each, fields) for each in required(where))))


def all_on(where: WhereNode, fields: Collection[str]) -> Q | None:
    """All of them, if they name only these fields."""
    return _as_q(where, fields)


def without(rows: QuerySet[Any, Any], fields: Collection[str]) -> QuerySet[Any, Any]:
    """With only those that `on` does not give."""
    rows = rows.all()
    rows.query.where = WhereNode([each for each in required(rows.query.where) if not _as_q(each, fields)])
    return rows


def is_impossible(rows: QuerySet[Any, Any]) -> bool:
    """Whether Django sees that no row can meet them, in which case it has no SQL for them."""
    try:
        rows.query.get_compiler(rows.db).compile(rows.query.where)
    except (EmptyResultSet, FullResultSet) as verdict:
        return isinstance(verdict, EmptyResultSet)
    return False


def only(where: WhereNode, fields: Collection[str]) -> WhereNode:
    """Those that `on` gives."""
    return WhereNode([each for each in required(where) if _as_q(each, fields)])


def fixed(where: WhereNode) -> set[str]:
    """The fields that must have one of some values."""
    return {
        field_of(each) for each in required(where) if field_of(each) and each.lookup_name in ("exact", "in")
    }


def named(where: WhereNode) -> set[str]:
    return set(map(field_of, where.leaves()))


def tightened(rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
    """Without the bounds on a time that others outdo, since SQLite would seek by the first that it finds."""
    rows, where = rows.all(), rows.query.where

    def is_loose(node: Any) -> bool:
        if not (field_of(node).endswith("_at") and node.lookup_name in ("gt", "gte", "lt", "lte")):
            return False
        least, greatest = bounds(where, field_of(node))
        return bool(node.rhs != (least if node.lookup_name.startswith("gt") else greatest))

    rows.query.where = WhereNode([each for each in required(where) if not is_loose(each)])
    return rows


def texts_in_name(where: WhereNode) -> list[str]:
    own = (each for each in required(where) if field_of(each) == "name")
    return [each.rhs for each in own if each.lookup_name in ("contains", "startswith")]


def bounds(where: WhereNode, field: str) -> tuple[Any, Any]:
    """The least and the greatest value that they leave a field, or None."""
    own = [each for each in required(where) if field and field_of(each) == field]
    return (
        max((each.rhs for each in own if each.lookup_name in ("exact", "gt", "gte")), default=None),
        min((each.rhs for each in own if each.lookup_name in ("exact", "lt", "lte")), default=None),
    )


def required(node: Any) -> Iterator[Any]:
    if isinstance(node, WhereNode) and not node.negated and (node.connector == AND or len(node) == 1):
        for child in node.children:
            yield from required(child)
    else:
        yield node


def field_of(node: Any) -> str:
    """If it compares a job's own field with a value."""
    is_plain = isinstance(node, Lookup) and isinstance(node.lhs, Col) and node.rhs_is_direct_value()
    return str(node.lhs.target.name) if is_plain and node.lhs.target.model is Job else ""


def _as_q(node: Any, fields: Collection[str]) -> Q | None:
    if isinstance(node, WhereNode):
        parts = [_as_q(each, fields) for each in node.children]
        return None if None in parts else Q(*parts, _connector=node.connector, _negated=node.negated)
    if field_of(node) in fields and node.lookup_name in SEEKS:
        return Q(**{f"{field_of(node)}__{node.lookup_name}": node.rhs})
    return None
