"""The private directory that holds the database, the secret key and the sandbox."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def default() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "runyard"


def prepare(directory: Path) -> str:
    """Makes whatever is missing, readable by its owner alone, and returns the secret key."""
    key_file = directory / "secret-key"
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not key_file.exists():
            # SQLite gives its side files the mode of this one, and the directory may be older and open.
            (directory / "runyard.sqlite3").touch(mode=0o600)
            with tempfile.NamedTemporaryFile("w", dir=directory) as draft:
                print(secrets.token_urlsafe(50), file=draft, flush=True)
                with contextlib.suppress(FileExistsError):  # Another process was first.
                    key_file.hardlink_to(draft.name)
        return key_file.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot keep data in {directory} (RUNYARD_DATA_DIR): {error}") from error
