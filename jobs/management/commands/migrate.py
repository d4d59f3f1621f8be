from typing import Any

from django.core.management import CommandError
from django.core.management.commands import migrate
from django.db import connection

from jobs import database

_LOCK = int.from_bytes(b"runyard")


class Command(migrate.Command):
    """Processes that start together take turns."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not database.is_shared():
            return super().execute(*args, **options)
        try:
            # Not through the pool, which would hide the cause behind a timeout.
            own = connection.Database.connect(**connection.get_connection_params(), autocommit=True)  # type: ignore[attr-defined]
        except connection.Database.Error as error:  # type: ignore[attr-defined]
            raise CommandError(f"Cannot reach the database of RUNYARD_DATABASE_URL: {error}") from error
        with own:
            own.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
            return super().execute(*args, **options)
