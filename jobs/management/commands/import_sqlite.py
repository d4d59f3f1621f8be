from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from jobs import database
from jobs.management.base import claim_data_dir, migrate
from jobs.models import Cluster

_SOURCE = "sqlite"


class Command(BaseCommand):
    help = "Copies the embedded database into the empty one of RUNYARD_DATABASE_URL. The original is kept."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="a backup, in place of the one in RUNYARD_DATA_DIR"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        source = options["file"] or settings.DATA_DIR / "runyard.sqlite3"
        if not database.is_shared():
            raise CommandError("Set RUNYARD_DATABASE_URL to the PostgreSQL database to copy into.")
        if not (source.is_file() and source.stat().st_size):
            raise CommandError(f"There is no database at {source}.")
        migrate()
        if User.objects.exists() or Cluster.objects.exists():
            raise CommandError("Runyard has already used this PostgreSQL database. Give it an empty one.")
        sqlite: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": source, "OPTIONS": {}}
        connections.settings[_SOURCE] = connection.settings_dict | sqlite
        try:
            with claim_data_dir():  # What a running Runyard wrote after this would be left behind.
                self.stdout.write(f"Copied {_copy_all():,} rows from {source}, which is unchanged.")
        except DatabaseError as error:
            raise CommandError(f"Cannot copy {source}, so nothing was kept: {error}") from error


def _copy_all() -> int:
    theirs, ours = (
        set(MigrationRecorder(connections[each]).applied_migrations()) for each in (_SOURCE, "default")
    )
    if missing := ours - theirs:
        raise CommandError(
            f"That database lacks the migration {'.'.join(min(missing))}. "
            "Run `runyard migrate` on it first, with the same settings but for RUNYARD_DATABASE_URL."
        )
    if theirs - ours:
        raise CommandError("That database is from a later release of Runyard, or one with other settings.")
    models = [
        each
        for each in apps.get_models(include_auto_created=True)
        if each._meta.managed and not each._meta.proxy
    ]
    with transaction.atomic(_SOURCE), transaction.atomic(), connection.cursor() as cursor:
        # Migrating has made rows of its own, such as content types, under other ids.
        for statement in connection.ops.sql_flush(no_style(), [each._meta.db_table for each in models]):
            cursor.execute(statement)
        copied = sum(_copy(model, cursor) for model in models)
        with connections[_SOURCE].cursor() as source:
            # Not from the highest id that is left: readers remember ids that retention has since removed.
            counters = dict(source.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
        for table in (each._meta.db_table for each in models):
            if counters.get(table):
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, counters[table]]
                )
        cursor.execute("ANALYZE")
    return copied


def _copy(model: type[Model], cursor: Any) -> int:
    fields, quote, count = model._meta.concrete_fields, connection.ops.quote_name, 0
    rows = model._base_manager.using(_SOURCE).values_list(*(field.attname for field in fields))
    columns, target = ", ".join(quote(str(field.column)) for field in fields), connections["default"]
    with (
        target.wrap_database_errors,
        cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy,
    ):
        for row in rows.iterator():
            copy.write_row(
                [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
            )
            count += 1
    return count
