"""Checks that come before Django reads a request."""

from dataclasses import dataclass
from typing import Any

import orjson
from django.conf import settings
from django.http.request import split_domain_port, validate_host


@dataclass
class BodyLimit:
    """Django would first spool a body of any size to disk, even from someone not signed in."""

    app: Any
    limit: int

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if int(header(scope, b"content-length") or 0) > self.limit:
            return await self._refuse(send)
        received = 0

        async def counted() -> Any:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.limit:
                await self._refuse(send)
                return {"type": "http.disconnect"}
            return message

        await self.app(scope, counted, send)
        return None

    async def _refuse(self, send: Any) -> None:
        body = orjson.dumps({"detail": "The request is too large. A manifest can be 1 MiB.", "problems": []})
        await send(
            {
                "type": "http.response.start",
                "status": 413,
                "headers": [(b"content-type", b"application/json")],
            }
        )
        await send({"type": "http.response.body", "body": body})


@dataclass
class SameOrigin:
    """Channels' own validator ignores the port, and so would admit any page served from localhost."""

    app: Any

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        host = header(scope, b"host")
        allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        schemes = ["https"] if scope.get("scheme") == "wss" else ["http", "https"]
        if allowed and header(scope, b"origin") in [f"{scheme}://{host}" for scheme in schemes]:
            await self.app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})


def header(scope: Any, name: bytes) -> str:
    value: bytes = dict(scope["headers"]).get(name, b"")
    return value.decode("latin-1")
