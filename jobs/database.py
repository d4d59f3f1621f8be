"""What differs between SQLite and PostgreSQL."""

from typing import Any

from django.db import connection

from jobs.formats.objects import without_nul


def is_shared() -> bool:
    """Whether other processes may be using the same database."""
    return connection.vendor == "postgresql"


def release() -> None:
    """Gives this thread's connection back to the pool. Call it before waiting for something slow."""
    if is_shared() and not connection.in_atomic_block:
        connection.close()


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
