"""Frequent queries, built once from the models, with rows passed in and out as one JSON value.

The ORM takes several times longer to build one than the database takes to run it. And SQLite's driver gives
up the interpreter for each row, which a busy thread then keeps for a millisecond.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models import DateTimeField, Field, JSONField, Model
from django.db.models.utils import create_namedtuple_class

from jobs import database
from jobs.database import is_shared, listed
from jobs.formats.objects import without_nul

Names = tuple[str, ...]
Row = list[Any]


class Select(NamedTuple):
    """The rows of a model in which each column of `among` has one of some values."""

    model: type[Model]
    names: Names  # Fields, or `relation__field` for a table that extends this one.
    among: dict[str, Collection[Any]]
    condition: str = "TRUE"


def read(*selects: Select) -> list[list[Row]]:
    """The rows of each, in no order, from one round trip."""
    built = [_select(each.model, each.names, tuple(each.among), each.condition) for each in selects]
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {', '.join(sql for sql, _ in built)}",
            [listed(values) for each in selects for values in each.among.values()],
        )
        answers = list(map(orjson.loads, cursor.fetchone()))
    for rows, (_, moments) in zip(answers, built, strict=True):
        for row in rows:
            for at in moments:
                row[at] = row[at] and datetime.fromisoformat(row[at])
    return answers


def named(select: Select) -> list[Any]:
    """Rows like those of `values_list(named=True)`."""
    return list(map(create_namedtuple_class(*select.names)._make, read(select)[0]))


def insert(
    model: type[Model],
    names: Names,
    rows: Sequence[Sequence[Any]],
    *,
    unique: Names = (),
    replacing: Names = (),
    adding: Names = (),
) -> None:
    """Where a row with the same `unique` values exists, only `replacing` and `adding` change in it."""
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(_insert(model, names, unique, replacing, adding), [_json(rows), len(rows)])


def update(model: type[Model], unique: Names, names: Names, rows: Sequence[Sequence[Any]]) -> None:
    """Each row has its `unique` values, and then the new ones."""
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(_update(model, unique, names), [_json(rows), len(rows)])


@lru_cache(256)
def _select(model: type[Model], names: Names, among: Names, condition: str) -> tuple[str, list[int]]:
    """With the places of the times in each row."""
    gathered = database.gathered_rows(_as_json(model, name) for name in names)
    # The plus keeps the planner from an index on the cluster, which narrows nothing down.
    tests = [f"{'+' * (name == 'cluster')}{_column(model, name)} {database.among()}" for name in among]
    sql = f"(SELECT {gathered} FROM {model._meta.db_table} WHERE {' AND '.join(tests)} AND ({condition}))"
    own = ((at, _field(model, name)) for at, name in enumerate(names) if "__" not in name)
    return sql, [at for at, field in own if isinstance(field, DateTimeField)]


def _as_json(model: type[Model], name: str) -> str:
    relation, _, name = name.rpartition("__")
    if relation:
        other: Any = _field(model, relation).related_model
        same = f"{_column(other, other._meta.pk.name)} = {model._meta.db_table}.id"
        return f"(SELECT {_column(other, name)} FROM {other._meta.db_table} WHERE {same})"
    field, column = _field(model, name), _column(model, name)
    if is_shared():
        return column
    return {
        "DateTimeField": f"{column} || 'Z'",
        "JSONField": f"json({column})",
        "BooleanField": f"json(CASE WHEN {column} THEN 'true' ELSE 'false' END)",
    }.get(field.get_internal_type(), column)


@lru_cache(256)
def _insert(model: type[Model], names: Names, unique: Names, replacing: Names, adding: Names) -> str:
    def columns(some: Iterable[str]) -> list[str]:
        return [_column(model, name) for name in some]

    table = model._meta.db_table
    values = ", ".join(_from_json(_field(model, name), at) for at, name in enumerate(names))
    sql = f"INSERT INTO {table} ({', '.join(columns(names))}) SELECT {values} FROM {_each_row()} WHERE TRUE"
    changes = [f"{each} = excluded.{each}" for each in columns(replacing)]
    changes += [f"{each} = {table}.{each} + excluded.{each}" for each in columns(adding)]
    action = f"UPDATE SET {', '.join(changes)}" if changes else "NOTHING"
    return f"{sql} ON CONFLICT ({', '.join(columns(unique))}) DO {action}" if unique else sql


@lru_cache(256)
def _update(model: type[Model], unique: Names, names: Names) -> str:
    pairs = [
        f"{_column(model, name)} = {_from_json(_field(model, name), at)}"
        for at, name in enumerate((*unique, *names))
    ]
    same, changes = " AND ".join(pairs[: len(unique)]), ", ".join(pairs[len(unique) :])
    return f"UPDATE {model._meta.db_table} SET {changes} FROM {_each_row()} WHERE {same}"


def _each_row() -> str:
    """As `given.value`, given the rows and their number.

    The limit tells PostgreSQL how few they are, or it would read a small table whole. The offset keeps SQLite
    from spelling each out anew for each of its columns.
    """
    rows = "jsonb_array_elements(%s::jsonb)" if is_shared() else "json_each(%s)"
    return f"(SELECT value FROM {rows} LIMIT %s OFFSET 0) AS given"


def _from_json(field: Field[Any, Any], at: int) -> str:
    if not is_shared():
        return f"json_extract(given.value, '$[{at}]')"
    return (
        f"given.value -> {at}"
        if isinstance(field, JSONField)
        else f"(given.value ->> {at})::{field.db_type(connection)}"
    )


def _field(model: type[Model], name: str) -> Any:
    return model._meta.get_field(name)


def _column(model: type[Model], name: str) -> str:
    return connection.ops.quote_name(_field(model, name).column)


def _json(value: object) -> str:
    option = 0 if is_shared() else orjson.OPT_PASSTHROUGH_DATETIME
    return without_nul(orjson.dumps(value, _as_django_stores, option)).decode()


@lru_cache(1024)
def _as_django_stores(moment: datetime) -> str:
    """SQLite compares times as text."""
    return moment.astimezone(UTC).isoformat(" ").removesuffix("+00:00")
