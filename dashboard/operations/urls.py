"""All that `runyard mirror` serves."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from dashboard.operations import health, metrics

urlpatterns = [path("healthz", health.alive), path("readyz", health.ready), path("metrics", metrics.scrape)]


def _not_here(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return HttpResponse(
        "This process serves only /healthz, /readyz and /metrics.\n", "text/plain", status=404
    )


handler404 = _not_here  # The usual page links to others.
