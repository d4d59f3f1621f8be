"""Django must be set up before this is imported, as `up` has done."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path

from dashboard.guards import BodyLimit, SameOrigin
from dashboard.live.consumer import PageSocket
from dashboard.live.hub import hub
from dashboard.logs.consumer import LogSocket
from dashboard.logs.urls import LOG
from dashboard.proxy import PROBES, PublicAddress, under_prefix

sockets: list[Any] = [path("live/", PageSocket.as_asgi()), path(LOG, LogSocket.as_asgi())]  # type: ignore[arg-type]

routes = ProtocolTypeRouter(
    {
        "http": BodyLimit(get_asgi_application(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE),
        "websocket": SameOrigin(AuthMiddlewareStack(URLRouter(under_prefix(sockets, URLRouter)))),
        "lifespan": hub.lifespan,
    }
)
application = PublicAddress(routes)


async def probes(scope: Any, receive: Any, send: Any) -> None:
    """All that `runyard mirror` serves."""
    if scope["type"] == "lifespan" or scope["path"] in PROBES:
        return await application(scope, receive, send)
    await send({"type": "http.response.start", "status": 404})
    await send(
        {"type": "http.response.body", "body": f"A mirror serves only {', '.join(PROBES)}.\n".encode()}
    )
    return None
