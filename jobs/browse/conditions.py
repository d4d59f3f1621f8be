"""Which of a query's conditions on jobs SQLite can answer from an index alone.

They are read back from the query, so that filters and rights are written once. One that is not understood is
passed over, which gives more candidates and never fewer.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import Index, Q
from django.db.models.expressions import Col, RawSQL
from django.db.models.lookups import Lookup
from django.db.models.sql.where import AND, OR, WhereNode

from jobs.browse.index_hints import through
from jobs.models import Job

_SEEKS = ("exact", "in", "gt", "gte", "lt", "lte", "isnull")
_UIDS = Index(fields=["uid"], name="sqlite_autoindex_jobs_job_1")
_SCAN_ROWS = 20_000  # Reading this many costs about as much as a scan.
_TRIGRAMS = 12  # More would hardly narrow it.


@dataclass(frozen=True)
class Narrowing:
    """A statement for the ids of at least the jobs that match."""

    sql: str
    params: tuple[Any, ...]
    index: str = ""  # If it reads one that can also be walked.
    scans: bool = False  # Through every name, which is too dear to do just to measure it.

    def ids(self) -> RawSQL:
        return RawSQL(self.sql, self.params)

    def size(self, most: int) -> int:
        if self.scans:
            return min(most, _SCAN_ROWS)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT COUNT(*) FROM ({self.sql} LIMIT {most:d})", self.params)
            return int(cursor.fetchone()[0])


def on(where: WhereNode, fields: Collection[str]) -> list[Q]:
    """Those that every row must meet, on any of these fields."""
    return [_as_q(each) for each in _required(where) if _field(each) in fields and each.lookup_name in _SEEKS]


def narrowings(where: Any) -> list[Narrowing]:
    required, found = list(_required(where)), []
    for each in required:
        if isinstance(each, WhereNode) and each.connector == OR and not each.negated:
            found += _union(each)
    named = [each for each in required if _field(each) == "name"]
    if texts := [each.rhs for each in named if each.lookup_name in ("icontains", "startswith")]:
        found.append(_by_name(texts))
    seeks = [each for each in required if _field(each) and each.lookup_name in _SEEKS]
    for field in dict.fromkeys(map(_field, seeks)):
        found += _by_index(field, seeks)
    return found


def _by_index(field: str, seeks: list[Any]) -> list[Narrowing]:
    own = [each for each in seeks if _field(each) == field]
    if any(each.lookup_name == "in" and not each.rhs for each in own):
        return []
    usable = [None, *map(_as_q, own)]
    indexes = [_UIDS, *(each for each in Job._meta.indexes if each.condition in usable)]
    if not (index := next((each for each in indexes if each.fields[0] == field), None)):
        return []
    is_equal = any(each.lookup_name in ("exact", "in") for each in own)
    used = [each for each in seeks if _field(each) in index.fields] if is_equal or index.condition else own
    sql, params = _ids(index.name, *map(_as_q, used))
    if index.condition:  # INDEXED BY is checked before the parameters are known.
        sql += f" AND {field} > {getattr(Job(), field)!r}"
    return [Narrowing(sql, params, index.name if is_equal and not index.condition else "")]


def _by_name(texts: list[str]) -> Narrowing:
    trigrams = [
        '"{}"'.format(text[at : at + 3].replace('"', '""'))
        for text in texts
        for at in range(0, len(text) - 2, len(text) // _TRIGRAMS + 1)
    ]
    if trigrams:
        return Narrowing("SELECT rowid FROM job_names WHERE job_names MATCH %s", (" ".join(trigrams),))
    return Narrowing(*_ids("job_by_name", *(Q(name__icontains=text) for text in texts)), scans=True)


def _ids(index: str, *conditions: Q) -> tuple[str, tuple[Any, ...]]:
    sql, params = through(index, Job.objects.filter(*conditions)).values("id").query.sql_with_params()
    return sql, tuple(params)


def _union(either: WhereNode) -> list[Narrowing]:
    choices = [narrowings(each) for each in either.children]
    if not (choices and all(choices)):
        return []
    parts = [each[0] for each in choices]
    params = tuple(param for part in parts for param in part.params)
    return [
        Narrowing(
            " UNION ALL ".join(part.sql for part in parts), params, scans=any(part.scans for part in parts)
        )
    ]


def _required(node: Any) -> Iterator[Any]:
    if isinstance(node, WhereNode) and not node.negated and (node.connector == AND or len(node) == 1):
        for child in node.children:
            yield from _required(child)
    else:
        yield node


def _field(node: Any) -> str:
    """If it compares a job's own field with a value."""
    is_plain = isinstance(node, Lookup) and isinstance(node.lhs, Col) and node.rhs_is_direct_value()
    return str(node.lhs.target.name) if is_plain and node.lhs.target.model is Job else ""


def _as_q(lookup: Any) -> Q:
    return Q(**{f"{_field(lookup)}__{lookup.lookup_name}": lookup.rhs})
