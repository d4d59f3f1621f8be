import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection


class Command(BaseCommand):
    help = "Writes a consistent copy of the embedded database to a new file. Runyard may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="where to write it; must not exist")

    def handle(self, *args: Any, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError(
                f"This copies only the embedded SQLite database, and yours is {connection.display_name}. "
                "Use that database's own tool, such as pg_dump."
            )
        source, target = Path(connection.settings_dict["NAME"]), options["file"]
        if not (source.is_file() and source.stat().st_size):
            raise CommandError(f"There is no database at {source}. Is RUNYARD_DATA_DIR set as for `up`?")
        try:
            _refuse_to_replace(target)
            _back_up(source, target)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(f"Cannot back up {source} to {target}: {cause}. Nothing was kept.") from error
        self.stdout.write(f"Backed up to {target} ({target.stat().st_size:,} bytes).")
        self.stdout.write(f"The secret key is not in it. Keep {settings.DATA_DIR / 'secret-key'} as well.")


def _refuse_to_replace(target: Path) -> None:
    if os.path.lexists(target):
        raise CommandError(f"{target} already exists. Name a new file.")


def _back_up(source: Path, target: Path) -> None:
    """The file gets its name only once it is whole and on disk."""
    with tempfile.TemporaryDirectory(prefix=".runyard-backup-", dir=target.parent) as directory:
        draft = Path(directory, "partial")
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(source, timeout=20)) as live, closing(sqlite3.connect(draft)) as copy:
            # In one step, so from one snapshot: a copy made in several starts again after every write.
            live.backup(copy, pages=-1)
            copy.execute("PRAGMA journal_mode=DELETE")  # One file, which can be read on a read-only disk.
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(f"the database is damaged ({' '.join(verdict.split())})")
        _flush(draft)
        try:
            target.hardlink_to(draft)  # Unlike a rename, this cannot replace a file that came meanwhile.
        except OSError:  # One did, or this file system has no links.
            _refuse_to_replace(target)
            draft.rename(target)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
