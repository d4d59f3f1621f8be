"""What is logged, and how."""

import logging
import re
from asyncio import CancelledError
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

import orjson

from dashboard.settings.environment import LOG_FORMAT, SECRET_KEY, env

_SECRET_VARIABLES = ("METRICS_TOKEN", "ADMIN_PASSWORD", "OIDC_CLIENT_SECRET")
_PASSWORDS = [urlsplit(env.str(f"RUNYARD_{name}_URL", "")).password or "" for name in ("DATABASE", "REDIS")]
_KNOWN = {
    SECRET_KEY,
    *_PASSWORDS,
    *map(unquote, _PASSWORDS),
    *(env.str(f"RUNYARD_{name}", "").strip() for name in _SECRET_VARIABLES),
}
_SECRETS = re.compile(
    "|".join(
        [
            r"(?<=://)[^\s/@]+(?=@)",
            r"(?<=Bearer )[\w.~+/=-]{8,}",
            r"\bry_[\w-]{20,}",
            # Hiding a short one, such as `runyard`, would garble every line and give it away.
            *(re.escape(each) for each in _KNOWN if len(each) >= 10),
        ]
    )
)


class Formatter(logging.Formatter):
    """A library's message may quote an address or a header."""

    def format(self, record: logging.LogRecord) -> str:
        if LOG_FORMAT != "json":
            return _hidden(super().format(record))
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _hidden(record.getMessage()),
            **({"exception": _hidden(self.formatException(record.exc_info))} if record.exc_info else {}),
        }
        return orjson.dumps(fields).decode()


def _hidden(words: str) -> str:
    return _SECRETS.sub("***", words).encode(errors="replace").decode()


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": {"()": Formatter, "fmt": "%(asctime)s %(levelname)s %(message)s"}},
    "filters": {
        # "Not ready yet" is an answer, not an error.
        "probes": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: record.args[-1:] != ("/readyz",),
        },
        # A browser that moves on cancels its request, which asyncio reports as an error.
        "hang-ups": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: not (record.exc_info and record.exc_info[0] is CancelledError),
        },
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "ours"},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["probes"]},
        "asyncio": {"filters": ["hang-ups"]},
        # Their warnings can quote a destination's URL, which holds secrets.
        "apprise": {"handlers": ["nowhere"], "propagate": False},
        "urllib3": {"level": "ERROR"},
        # These repeat each second what the lease and the hub say once.
        "psycopg.pool": {"level": "ERROR"},
        "channels_redis": {"level": "CRITICAL"},
    },
}
