"""Where Runyard keeps its data, and which clusters it mirrors."""

from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

from dashboard import data_dir

env = environ.FileAwareEnv()  # RUNYARD_X_FILE names a file that holds RUNYARD_X.


def listed(name: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, env.str(name, "").split(",")))))


def whole_number(name: str, default: int, least: int = 0) -> int:
    spelt = env.str(name, "").strip() or str(default)
    if not (spelt.isdecimal() and least <= int(spelt) <= 100_000):
        raise ImproperlyConfigured(
            f"{name} must be a whole number from {least} to 100000, not “{spelt[:40]}”."
        )
    return int(spelt)


DATA_DIR = Path(env.str("RUNYARD_DATA_DIR", "") or data_dir.default()).expanduser().absolute()
_generated_key = data_dir.prepare(DATA_DIR)
SECRET_KEY = env.str("RUNYARD_SECRET_KEY", "").strip() or _generated_key
if len(SECRET_KEY) < 50:
    raise ImproperlyConfigured("RUNYARD_SECRET_KEY must have 50 characters or more.")
KEEP_DAYS = whole_number("RUNYARD_KEEP_DAYS", 0)
CONTEXTS = listed("RUNYARD_CONTEXTS")
NAMESPACES = listed("RUNYARD_NAMESPACES")
READ_ONLY = env.bool("RUNYARD_READ_ONLY", default=False)

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "runyard.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            # A transaction that reads and then writes would fail at once if another wrote in between.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        },
    }
}
REDIS_URL = env.str("RUNYARD_REDIS_URL", "").strip()
CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
