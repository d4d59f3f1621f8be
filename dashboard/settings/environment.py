"""Where Runyard keeps its data, and which clusters it mirrors."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from dashboard import data_dir


class _Literal(environ.FileAwareEnv):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, default: str = "", **options: Any) -> str:
        """The library would take a password that starts with $ for the name of another variable."""
        return str(self.ENVIRON.get(var, default))


env = _Literal()  # RUNYARD_X_FILE names a file that holds RUNYARD_X.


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
# Whatever is not a clear no is a yes, so that a slip cannot open it for writing.
READ_ONLY = env.str("RUNYARD_READ_ONLY", "").strip().lower() not in ("", "0", "false", "no", "off")
METRICS_TOKEN = env.str("RUNYARD_METRICS_TOKEN", "").strip()
ADMIN_PASSWORD = env.str("RUNYARD_ADMIN_PASSWORD", "").strip()
LOG_FORMAT = env.str("RUNYARD_LOG_FORMAT", "") or "text"
if LOG_FORMAT not in ("text", "json"):
    raise ImproperlyConfigured("RUNYARD_LOG_FORMAT must be text or json.")


def _address(name: str, *schemes: str) -> str:
    """The message never quotes it, since it may hold a password."""
    url: str = env.str(name, "").strip()
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.port != 0 and not parts.fragment):
            return url
    raise ImproperlyConfigured(f"{name} must be a {schemes[0]}:// URL, with any password percent-encoded.")


def _postgresql(url: str) -> dict[str, Any]:
    given: dict[str, Any] = env.db_url_config(url)
    pool = {
        "min_size": 1,
        "max_size": whole_number("RUNYARD_DATABASE_CONNECTIONS", 20, least=8),
        "timeout": 10,
    }
    # A server that has vanished is noticed in seconds, not in the quarter of an hour that TCP takes.
    patience = {
        "connect_timeout": 5,
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 10,
        "keepalives_interval": 2,
    }
    # After an outage the pool would otherwise wait ever longer between attempts.
    options = patience | given.get("OPTIONS", {}) | {"pool": pool | {"reconnect_timeout": 3}}
    return given | {"OPTIONS": options, "CONN_HEALTH_CHECKS": True, "DISABLE_SERVER_SIDE_CURSORS": True}


_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "runyard.sqlite3",
    "OPTIONS": {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        # A transaction that reads and then writes would fail at once if another wrote in between.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    },
}
_database_url = _address("RUNYARD_DATABASE_URL", "postgresql", "postgres")
DATABASES = {"default": _postgresql(_database_url) if _database_url else _SQLITE}

REDIS_URL = _address("RUNYARD_REDIS_URL", "redis", "rediss", "unix")
_REDIS = {
    "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
    "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_connect_timeout": 2}], "prefix": "runyard"},
}
CHANNEL_LAYERS = {"default": _REDIS if REDIS_URL else {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
