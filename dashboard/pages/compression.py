"""Compresses pages as Django does, with its padding against BREACH."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class WholeResponses(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # Compressing a long download would take time from pages, since they share a core.
        return response if response.streaming else super().process_response(request, response)
