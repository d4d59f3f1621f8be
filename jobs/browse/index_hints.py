"""Tells SQLite which index to use, for which Django has no word."""

from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.db.models.sql.datastructures import BaseTable

from jobs import database


def through(index: str | None, rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
    """With none, rows are found by their ids. PostgreSQL is told nothing."""
    if database.is_shared():
        return rows
    rows = rows.all()
    alias = rows.query.get_initial_alias()
    table = _table_with(f"INDEXED BY {index}" if index else "NOT INDEXED")
    rows.query.alias_map[alias] = table(rows.model._meta.db_table, alias)
    return rows


@cache
def _table_with(hint: str) -> type[BaseTable]:
    """A class for each hint, since that is all that Django keeps when it makes a subquery."""

    class Hinted(BaseTable):
        def as_sql(self, compiler: Any, connection: Any) -> Any:
            sql, params = super().as_sql(compiler, connection)
            return f"{sql} {hint}", params

    return Hinted
