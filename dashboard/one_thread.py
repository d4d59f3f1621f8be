"""Django hands a request to its thread and back at each step of a middleware, unless one below is sync."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import sync_only_middleware

Handler = Callable[[HttpRequest], HttpResponseBase]


@sync_only_middleware
def middleware(get_response: Handler) -> Handler:
    return lambda request: get_response(request)
