"""Reads that the database gives up on, so that another way can be tried."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

_STEPS_PER_ROW = 7  # Of SQLite's virtual machine.
_CHECKS = 4
_QUERY_CANCELED = "57014"


@contextmanager
def on_sqlite(rows: int) -> Iterator[None]:
    """Leaves the block once it has read about that many rows."""
    # In several checks, as a statement that has run before is already part of the way to its first.
    checks = iter(range(_CHECKS))
    connection.ensure_connection()
    connection.connection.set_progress_handler(
        lambda: next(checks, None) is None, min(rows, 10**8) * _STEPS_PER_ROW // _CHECKS + 1
    )
    try:
        yield
    except OperationalError as error:
        if str(error) != "interrupted":
            raise
    finally:
        connection.connection.set_progress_handler(None, 0)


@contextmanager
def on_postgresql(milliseconds: int, *, walk: bool) -> Iterator[None]:
    """Leaves the block once a statement has taken that long. Not for use within a transaction."""
    off = ("jit",) if walk else ("jit", "enable_indexscan")
    settings = [f"statement_timeout = {milliseconds:d}", *(f"{each} = off" for each in off)]
    try:
        with transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute("; ".join(f"SET LOCAL {each}" for each in settings))
            yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") != _QUERY_CANCELED:
            raise
