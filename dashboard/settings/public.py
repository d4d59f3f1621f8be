"""The address at which people reach Runyard, and all that follows from it."""

import re

from django.core.exceptions import ImproperlyConfigured

from dashboard.settings.environment import env, listed, whole_number

_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<name>[a-z\d.-]+|\[[\da-f:]+\])(?P<port>:\d{1,5})?(?P<path>(/[\w~-][\w.~-]*)*)",
    re.ASCII | re.IGNORECASE,
)

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *listed("RUNYARD_ALLOWED_HOSTS")]
# The scheme and host, to put before what `reverse` gives. If it is empty, `up` fills in where it serves.
PUBLIC_URL = ""
# Empty, or such as /runyard. It is part of the URLconf, because Django's own script prefix is known
# only to the thread of a request, and links are also made by the live hub and for notifications.
PATH_PREFIX = ""

if _given := env.str("RUNYARD_PUBLIC_URL", "").strip():
    if not (_parts := _ADDRESS.fullmatch(_given.rstrip("/"))):
        raise ImproperlyConfigured(
            "RUNYARD_PUBLIC_URL must be an address such as https://example.org/runyard."
        )
    _scheme, _name = _parts["scheme"].lower(), _parts["name"].lower()
    _usual_port = ":443" if _scheme == "https" else ":80"  # Browsers leave it out of Origin.
    PUBLIC_URL = f"{_scheme}://{_name}{_parts['port'] or ''}".removesuffix(_usual_port)
    PATH_PREFIX = _parts["path"]
    ALLOWED_HOSTS.append(_name)

_is_https = PUBLIC_URL.startswith("https:")
BEHIND_PROXY = _is_https or bool(PATH_PREFIX)
PROXY_COUNT = whole_number("RUNYARD_PROXY_COUNT", 0)

STATIC_URL = f"{PATH_PREFIX}/static/"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = PATH_PREFIX or "/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _is_https
SECURE_HSTS_SECONDS = 86400 if _is_https else 0
# HSTS for subdomains, and its preloading, are for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if PATH_PREFIX:
    # Django's cookie for messages would go to the whole host.
    MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
