"""The styles and scripts of our pages, served from memory, compressed, and cached for good.

Their URLs begin with a digest of them all, so an upgrade changes every URL, even that of a relative import.
"""

import gzip
import hashlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.utils.decorators import async_only_middleware

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

# Sent as one file, in this order, since nothing is painted until the last has come.
_SHEETS = "base states lists pages forms schedules queues logs history accounts compare keys"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_IMPORT = re.compile(rb'^import .*"\./(.+)";$', re.MULTILINE)


@dataclass(frozen=True)
class _Assets:
    plain: dict[str, bytes]
    packed: dict[str, bytes]
    digest: str


@cache
def _assets() -> _Assets:
    root = Path(settings.STATICFILES_DIRS[0])
    plain = {
        "runyard.css": b"\n".join((root / "css" / f"{name}.css").read_bytes() for name in _SHEETS.split()),
        "htmx.js": Path(str(finders.find("django_htmx/htmx-2.min.js"))).read_bytes(),
        **{name: (root / "css" / name).read_bytes() for name in ("admin.css", "api-docs.css")},
        "logo.svg": (root / "logo.svg").read_bytes(),
        **{f"js/{file.name}": file.read_bytes() for file in sorted(root.glob("js/*.js"))},
    }
    packed = {name: gzip.compress(content, mtime=0) for name, content in plain.items()}
    return _Assets(plain, packed, hashlib.sha256(b"\0".join(plain.values())).hexdigest()[:12])


def url(name: str) -> str:
    return f"{settings.STATIC_URL}{_assets().digest}/{name}"


@cache
def imported_by(script: str) -> tuple[str, ...]:
    """At any depth. Named in the page, they load together instead of one level after another."""
    direct = [f"js/{name.decode()}" for name in _IMPORT.findall(_assets().plain[script])]
    return tuple(dict.fromkeys([*direct, *(each for name in direct for each in imported_by(name))]))


@async_only_middleware
def middleware(get_response: Handler) -> Handler:
    assets = _assets()

    async def serve(request: HttpRequest) -> HttpResponseBase:
        digest, _, name = request.path.removeprefix(settings.STATIC_URL).partition("/")
        is_ours = name in assets.plain and re.fullmatch("[0-9a-f]{12}", digest)
        if not is_ours or request.method not in ("GET", "HEAD"):
            return await get_response(request)
        # During an upgrade another version's page may ask. It gets our file, but must not keep it.
        keep = "public, max-age=31536000, immutable" if digest == assets.digest else "no-store"
        headers = {"Cache-Control": keep, "Vary": "Accept-Encoding"}
        content = assets.plain[name]
        if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
            content, headers["Content-Encoding"] = assets.packed[name], "gzip"
        return HttpResponse(content, f"{_TYPES[Path(name).suffix]}; charset=utf-8", headers=headers)

    return serve
