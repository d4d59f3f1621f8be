"""How people sign in, and for how long. docs/sign-in.md explains each variable."""

import re
from dataclasses import dataclass, field

from django.core.exceptions import ImproperlyConfigured

from dashboard.settings.environment import env, whole_number

# The ID token is trusted because it comes straight from the provider, so that way must be safe.
_ISSUER = re.compile(r"(https://[\w.:\[\]-]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^\s?#]*)?")


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str = "single sign-on"
    scopes: str = "openid profile email"
    username_claim: str = "preferred_username"
    groups_claim: str = "groups"
    superuser_group: str = ""


def _provider() -> Provider | None:
    given = {
        name: value
        for name in Provider.__dataclass_fields__
        if (value := env.str(f"RUNYARD_OIDC_{name.upper()}", "").strip())
    }
    needed = ("issuer", "client_id", "client_secret")
    absent = [f"RUNYARD_OIDC_{name.upper()}" for name in needed if name not in given]
    if len(absent) == len(needed):
        return None
    if absent:
        raise ImproperlyConfigured(f"Signing in with OIDC also needs {' and '.join(absent)}.")
    if not _ISSUER.fullmatch(given["issuer"]) or "/.well-known/" in given["issuer"]:
        raise ImproperlyConfigured(
            "RUNYARD_OIDC_ISSUER must be an https address such as https://id.example.org/realms/main, "
            "without /.well-known/."
        )
    return Provider(**given | {"issuer": given["issuer"].rstrip("/")})


OIDC = _provider()
OIDC_TOKEN_DAYS = whole_number("RUNYARD_OIDC_TOKEN_DAYS", 14, least=1)
# The provider is asked only at sign-in, so this is how long a removal there can go unnoticed.
SESSION_COOKIE_AGE = 3600 * whole_number("RUNYARD_SESSION_HOURS", 12 if OIDC else 14 * 24, least=1)

# allauth is loaded only when it is used.
OIDC_APPS: list[str] = []
OIDC_MIDDLEWARE: list[str] = []
if OIDC:
    OIDC_APPS = ["allauth.account", "allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    OIDC_MIDDLEWARE = ["allauth.account.middleware.AccountMiddleware"]
    SOCIALACCOUNT_ADAPTER = "dashboard.accounts.oidc.Adapter"
    _client = {
        "provider_id": "oidc",
        "name": OIDC.name,
        "client_id": OIDC.client_id,
        "secret": OIDC.client_secret,
        "settings": {
            "server_url": OIDC.issuer,
            "scope": ["openid", *OIDC.scopes.replace(",", " ").split()],
            "oauth_pkce_enabled": True,
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}
