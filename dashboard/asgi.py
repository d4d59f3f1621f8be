"""Django must be set up before this is imported, as `up` has done."""

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path

from dashboard.guards import BodyLimit, SameOrigin
from dashboard.live.consumer import PageSocket
from dashboard.live.hub import hub

application = ProtocolTypeRouter(
    {
        "http": BodyLimit(get_asgi_application(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE),
        "websocket": SameOrigin(AuthMiddlewareStack(URLRouter([path("live/", PageSocket.as_asgi())]))),  # type: ignore[arg-type,list-item]
        "lifespan": hub.lifespan,
    }
)
