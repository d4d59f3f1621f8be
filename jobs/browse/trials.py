"""Reads that the database gives up on, so that another way can be tried."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import ceil

from django.db import OperationalError, connection, transaction

from jobs import database

MANY_JOBS = 30_000
_PLAIN = ("SET LOCAL jit = off", "SET LOCAL max_parallel_workers_per_gather = 0")
_STEPS = 600  # Of SQLite's virtual machine, between two looks at the clock.
_PLANNING = 2  # Milliseconds.
_QUERY_CANCELED = "57014"


def within(milliseconds: float, *, may_sort: bool = True) -> AbstractContextManager[None]:
    """Leaves the block quietly once it has taken that long. PostgreSQL does so only with MANY_JOBS."""
    return _on_postgresql(milliseconds, may_sort) if database.is_shared() else _on_sqlite(milliseconds)


@contextmanager
def _on_sqlite(milliseconds: float) -> Iterator[None]:
    deadline = None

    def is_over() -> bool:
        # This thread's own time, from its first long statement: a busy process cuts no trial short.
        nonlocal deadline
        deadline = deadline or time.thread_time() + milliseconds / 1000
        return time.thread_time() > deadline

    connection.ensure_connection()
    connection.connection.set_progress_handler(is_over, _STEPS * ceil(milliseconds / 4))
    try:
        yield
    except OperationalError as error:
        if str(error) != "interrupted":
            raise
    finally:
        connection.connection.set_progress_handler(None, 0)


@contextmanager
def _on_postgresql(milliseconds: float, may_sort: bool) -> Iterator[None]:
    milliseconds += _PLANNING
    # Its clock also runs while the server is busy, and each timeout is a line in its log.
    timeout = (
        f"SELECT set_config('statement_timeout', '{ceil(milliseconds)}', true) FROM pg_class "
        f"WHERE oid = 'jobs_job'::regclass AND reltuples > {MANY_JOBS:d}"
    )
    try:
        with tuned(f"SET LOCAL enable_sort = {may_sort}", timeout):
            yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") != _QUERY_CANCELED:
            raise


@contextmanager
def tuned(*settings: str) -> Iterator[None]:
    """PostgreSQL would take longer to compile a plan, or to start workers, than any of these reads takes."""
    if not database.is_shared() or connection.in_atomic_block:
        yield
        return
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("; ".join([*_PLAIN, *settings]))
        yield
