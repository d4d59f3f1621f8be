"""Compresses pages as Django does, with its padding against BREACH."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class WholeResponses(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # Django would hold a stream's lines back, or make each a gzip file of its own.
        return response if response.streaming else super().process_response(request, response)
