"""Limits guesses at passwords, in the database, so that every process counts the same ones.

The allowance is the account's, so no address or header dodges it. A browser that has signed in to the account
before has an allowance of its own, so a stranger's guesses do not lock the owner out.
"""

import ipaddress
import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from dashboard.accounts.models import Attempt

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10
PER_ADDRESS = 50
_COOKIE = "runyard_browser"
_REMEMBERED = timedelta(days=365)


class Throttled(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))


def spend(request: HttpRequest, username: str) -> list[int]:
    """Counts an attempt before its password is checked, so that parallel guesses see each other."""
    now = timezone.now()
    Attempt.objects.filter(at__lte=now - WINDOW).delete()
    allowances = _allowances(request, username)
    spent = [Attempt.objects.create(allowance=key, at=now).id for key in allowances]
    for key, most in allowances.items():
        others = Attempt.objects.filter(allowance=key).exclude(id__in=spent).order_by("-at")
        if blocking := others[most - 1 : most].first():
            refund(spent)  # Or knocking would keep the door shut for ever.
            raise Throttled(blocking.at + WINDOW - now)
    return spent


def refund(spent: list[int]) -> None:
    Attempt.objects.filter(id__in=spent).delete()


def remember_browser(response: HttpResponse, username: str) -> None:
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_urlsafe(16),
        salt=_key("account", username),
        max_age=_REMEMBERED,
        path=settings.SESSION_COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _allowances(request: HttpRequest, username: str) -> dict[str, int]:
    account = _key("account", username)
    if browser := request.get_signed_cookie(_COOKIE, "", salt=account, max_age=_REMEMBERED):
        return {_key("browser", browser): PER_ACCOUNT}
    network = _network(request)
    return {account: PER_ACCOUNT} | ({_key("network", network): PER_ADDRESS} if network else {})


def _key(kind: str, value: str) -> str:
    """A digest, because people type passwords into the name's field."""
    return salted_hmac(f"throttle {kind}", value, algorithm="sha256").hexdigest()


def _network(request: HttpRequest) -> str:
    """The client that our outermost proxy saw. The peer is no substitute: it may be everyone's."""
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    if not 0 < settings.PROXY_COUNT <= len(hops):
        return ""
    hop = hops[-settings.PROXY_COUNT].strip()
    if hop.startswith("[") or hop.count(":") == 1:  # Some proxies add the port.
        hop = hop[1:].partition("]")[0] if hop.startswith("[") else hop.partition(":")[0]
    try:
        address = ipaddress.ip_address(hop)
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or address.packed[:8].hex())  # One machine often has a whole /64.
