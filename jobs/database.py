"""What differs between SQLite and PostgreSQL."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Model, QuerySet

from jobs.formats.objects import without_nul


@dataclass(frozen=True)
class Statement:
    """For what the ORM cannot say, made of queries that it can."""

    sql: str
    params: tuple[Any, ...] = ()

    @classmethod
    def of(cls, rows: QuerySet[Any, Any]) -> Self:
        """Raises EmptyResultSet if no row could match."""
        sql, params = rows.query.sql_with_params()
        return cls(sql, tuple(params))

    def with_before_table(self, sql: str, *params: Any) -> Self:
        """Such as another table to join, or rows to stand in for it. Its columns must take no parameters."""
        return type(self)(self.sql.replace(" FROM ", f" FROM {sql} ", 1), (*params, *self.params))

    def answer(self, question: str = "{}") -> tuple[Any, ...]:
        """The first row of a query that has this one at its braces."""
        with connection.cursor() as cursor:
            return tuple(cursor.execute(question.format(self.sql), self.params).fetchone())

    def counted(self, column: str) -> Counter[str]:
        """How many rows have each value."""
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {column}, COUNT(*) FROM ({self.sql}) AS found GROUP BY 1", self.params)
            return Counter(dict(cursor.fetchall()))


def is_shared() -> bool:
    """Whether other processes may be using the same database."""
    return connection.vendor == "postgresql"


def prepare_to_write_much() -> None:
    """For this thread's connection. SQLite would read and write the same pages again and again."""
    if not is_shared():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size = -16000")  # KiB.
            cursor.execute("PRAGMA wal_autocheckpoint = 6000")  # Pages.


def checkpoint() -> None:
    """Or the commit that fills SQLite's log would wait for all of it to reach the disk."""
    if not is_shared():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")


def release() -> None:
    """Gives this thread's connection back to the pool. Call it before waiting for something slow."""
    if is_shared() and not connection.in_atomic_block:
        connection.close()


def gathered(value: str) -> str:
    """SQL for a JSON array that has this for each row."""
    return f"COALESCE(json_agg({value})::text, '[]')" if is_shared() else f"json_group_array({value})"


def gathered_rows(values: Iterable[str]) -> str:
    return gathered(f"{'json_build_array' if is_shared() else 'json_array'}({', '.join(values)})")


def order_by(table: str, order: Iterable[str]) -> str:
    """The SQL clause, for columns that are named as the ORM has them."""
    keys = ", ".join(f"{table}.{each.removeprefix('-')}{' DESC' * each.startswith('-')}" for each in order)
    return keys and f"ORDER BY {keys}"


def among() -> str:
    """SQL to follow a column, whose one parameter is made by `listed`."""
    return "= ANY(%s)" if is_shared() else "IN (SELECT value FROM json_each(%s))"


def narrowed(table: str, column: str) -> str:
    """SQL for a table's rows `among` some values. The limit keeps other conditions off its indexes."""
    return f"(SELECT * FROM {table} WHERE {column} {among()} LIMIT {2**31})"


def listed(values: Collection[Any]) -> Any:
    return list(values) if is_shared() else without_nul(orjson.dumps(list(values))).decode()


def columns(rows: QuerySet[Any], *names: str) -> list[list[Any]]:
    """Whole numbers or text, in the order of the rows, as one answer.

    SQLite's driver gives up the interpreter for each row, and a busy thread then keeps it for a millisecond.
    """
    try:
        found = Statement.of(rows.values_list(*names))
    except EmptyResultSet:
        return [[] for _ in names]
    return list(
        map(orjson.loads, found.answer(f"SELECT {', '.join(map(gathered, names))} FROM ({{}}) AS found"))
    )


def digest(tables: Mapping[type[Model], Sequence[str]]) -> int:
    """A number that changes whenever these columns do, from one query with one answer."""
    short = "md5" * is_shared()
    parts = (
        f"(SELECT {short}({gathered_rows(names)}) FROM {model._meta.db_table})"
        for model, names in tables.items()
    )
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(parts)}")
        return hash(cursor.fetchone())


def accept_nul() -> None:
    """PostgreSQL refuses text with NUL in it, which a URL, a form or a manifest can all hold."""
    import psycopg
    from psycopg.types import json, string

    class Text(string.StrDumperUnknown):
        def dump(self, obj: str) -> Any:
            return super().dump(obj.replace("\0", "\ufffd"))

    class Json(json.JsonbDumper):
        def dump(self, obj: Any) -> Any:
            return without_nul(bytes(super().dump(obj) or b""))

    psycopg.adapters.register_dumper(str, Text)
    psycopg.adapters.register_dumper(json.Jsonb, Json)
