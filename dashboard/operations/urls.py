from django.urls import path

from dashboard.operations import health, metrics

urlpatterns = [path("healthz", health.alive), path("readyz", health.ready), path("metrics", metrics.scrape)]
