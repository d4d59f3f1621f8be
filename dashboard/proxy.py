"""Makes each request look as it did to the browser, whatever a proxy has done to it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.urls import is_valid_path, path

from dashboard.guards import header

PROBES = ("/healthz", "/readyz", "/metrics")
_NOT_PAGES = ("/api", "/live", "/oidc", "/static", *PROBES)


def under_prefix(routes: list[Any], nest: Callable[[Any], Any]) -> list[Any]:
    return [path(f"{settings.PATH_PREFIX[1:]}/", nest(routes))] if settings.PATH_PREFIX else routes


class PublicAddress:
    """The host comes from the settings and never from a header, so there is none to forge or to forget."""

    def __init__(self, app: Any) -> None:
        self._app, self._prefix = app, settings.PATH_PREFIX
        self._public = urlsplit(settings.PUBLIC_URL) if settings.BEHIND_PROXY else None
        # Nobody could tell whether a proxy had stripped such a prefix.
        if self._prefix and (self._prefix in _NOT_PAGES or is_valid_path(f"{self._prefix * 2}/")):
            raise ImproperlyConfigured(
                f"RUNYARD_PUBLIC_URL cannot end in {self._prefix}, which is one of Runyard's own paths."
            )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._app(scope if scope["type"] == "lifespan" else self._restored(scope), receive, send)

    def _restored(self, scope: Any) -> Any:
        rest = scope["path"]
        if f"{rest}/".startswith(f"{self._prefix}/"):
            rest = rest.removeprefix(self._prefix)
        if rest in PROBES:  # They come in clear to the pod's address, and are outside the prefix.
            return _with_host(scope, "localhost") | {"path": rest, "scheme": "https"}
        if not self._public:
            return scope
        came_in_clear = header(scope, b"x-forwarded-proto").partition(",")[0].strip() == "http"
        is_secure = self._public.scheme == "https" and not came_in_clear
        scheme = ("http" if scope["type"] == "http" else "ws") + "s" * is_secure
        return _with_host(scope, self._public.netloc) | {"scheme": scheme, "path": self._prefix + rest}


def _with_host(scope: Any, host: str) -> Any:
    others = [each for each in scope["headers"] if each[0] != b"host"]
    return {**scope, "headers": [(b"host", host.encode()), *others]}
