"""The only code that speaks to Apprise. Nothing that leaves here holds a part of a URL."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from django.conf import settings
from django.contrib.auth.models import User

from jobs.notifications.models import EMAIL, USERNAME, Destination

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT_SECONDS = 60


def service_of(url: str) -> str:
    """Its name, or nothing if Apprise cannot use the URL."""
    plugin = _load(url, "someone@example.org" if EMAIL in url else "someone")
    return "" if plugin is None else str(plugin.service_name)


class Line:
    """To one address of one destination. While it is kept, Apprise paces it to the service's rate limit."""

    def __init__(self, url: str, address: str) -> None:
        self._url, self._plugin = url, _load(url, address)

    def send(self, title: str, body: str, tone: str = "info") -> str:
        """Returns what went wrong, if anything did."""
        import apprise

        if self._plugin is None:
            return "Apprise cannot use the URL."
        try:
            result = apprise.Apprise(self._plugin).notify(
                body, title, tone, body_format="text", timeout=TIMEOUT_SECONDS
            )
        except Exception as error:  # Its text may quote the URL.
            return f"Apprise raised {type(error).__name__}."
        if result:
            return ""
        said = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
        return _without_secrets(said, self._url)[:500] or "The service did not accept the message."


def send_test(destination: Destination, user: User) -> str:
    """Returns what went wrong, if anything did."""
    if (address := destination.address_of(user)) is None:
        return "The test would go to your own email address, and your account has none."
    body = f"This destination works.\n{settings.PUBLIC_URL}{settings.PATH_PREFIX}/"
    return Line(destination.url, address).send("A test from Runyard", body)


def _load(url: str, address: str) -> NotifyBase | None:
    import apprise  # It is slow to load, and many installations never need it.

    for placeholder in (EMAIL, USERNAME):
        url = url.replace(placeholder, quote(address, safe=""))
    asset = apprise.AppriseAsset(
        app_id="Runyard",
        app_desc="Runyard",
        app_url=settings.PUBLIC_URL + settings.PATH_PREFIX,
        image_url_mask="",
        image_url_logo="",
    )
    try:
        return apprise.Apprise.instantiate(url, asset)
    except Exception:
        return None


def _without_secrets(said: str, url: str) -> str:
    """Any part may be the secret: some services keep their token where the host would be."""
    values = re.sub(r"[?&][^=&]*=", "/", url.partition("://")[2])
    parts = {form for part in re.split(r"[/:@,]", values) for form in (part, unquote(part)) if form}
    for part in sorted(parts, key=len, reverse=True):
        pattern = re.escape(part) if len(part) > 5 else rf"(?<!\w){re.escape(part)}(?!\w)"
        said = re.sub(pattern, "…", said, flags=re.IGNORECASE)
    return "".join(char if char.isprintable() else " " for char in said)
