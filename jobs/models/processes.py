"""The processes that share a PostgreSQL database. With SQLite there is one, and these stay empty."""

import time
from datetime import timedelta
from typing import ClassVar

from django.db import OperationalError, connection, models


class Process(models.Model):
    id = models.TextField(primary_key=True)
    command = models.TextField()
    host = models.TextField()
    layer = models.TextField(help_text="A digest of where its hints go.")
    key = models.TextField(blank=True, help_text="A digest of its secret key, if it serves pages.")
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField(help_text="By the database's clock.")

    def __str__(self) -> str:
        return f"{self.command} on {self.host}"


class Lease(models.Model):
    """The one row that says which process mirrors and runs the controllers."""

    LASTS = timedelta(seconds=8)
    taken_as: ClassVar[str] = ""  # This process's id, if it competes.
    trusted_until: ClassVar[float] = 0  # On the monotonic clock.

    holder = models.TextField(unique=True)
    renewed_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.holder

    @classmethod
    def may_act(cls) -> bool:
        return not cls.taken_as or time.monotonic() < cls.trusted_until

    @classmethod
    def fence(cls) -> None:
        """Holds off a takeover until this transaction ends, and raises if one has happened.

        A leader that was frozen would otherwise wake and write what it saw long ago. This lock lets a renewal
        through, but not a change of the unique `holder`.
        """
        if not cls.taken_as:
            return
        with connection.cursor() as cursor:
            # Frozen in the middle of a transaction, it would hold the takeover off for ever.
            timeout = "set_config('idle_in_transaction_session_timeout', '8s', true)"
            cursor.execute(
                f"SELECT {timeout} FROM {cls._meta.db_table} WHERE holder = %s FOR KEY SHARE", [cls.taken_as]
            )
            if not cursor.fetchone():
                raise OperationalError("another process has taken over the mirror")
