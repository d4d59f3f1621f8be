"""Prometheus' view: this process's own counters, and what the database holds at the moment."""

import secrets
from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from jobs.models import Cluster, KindStatus, Tally


class _Stored(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            found = list(_from_database())
        except OperationalError:
            found = []
        yield GaugeMetricFamily("runyard_database_up", "Whether the database answers.", bool(found))
        yield from found


def _from_database() -> Iterator[Metric]:
    clusters = Cluster.objects.filter(configured=True)
    up = GaugeMetricFamily(
        "runyard_cluster_up", "Whether the cluster answers the mirror.", labels=["cluster"]
    )
    age = GaugeMetricFamily(
        "runyard_mirror_age_seconds", "Since the mirror was last in step.", labels=["cluster"]
    )
    for cluster in clusters:
        up.add_metric([cluster.name], not cluster.trouble)
        if cluster.seen_at:
            age.add_metric([cluster.name], (timezone.now() - cluster.seen_at).total_seconds())
    kinds = GaugeMetricFamily(
        "runyard_kind_state", "1 for each kind's state.", labels=["cluster", "kind", "state"]
    )
    for labels in KindStatus.objects.filter(cluster__in=clusters).values_list(
        "cluster__name", "source", "state"
    ):
        kinds.add_metric(labels, 1)
    jobs = GaugeMetricFamily(
        "runyard_jobs", "Jobs, past ones too.", labels=["cluster", "namespace", "queue", "state"]
    )
    groups = Tally.objects.filter(cluster__in=clusters).values_list(
        "cluster__name", "namespace", "queue", "state"
    )
    for *names, count in groups.annotate(Sum("jobs")):
        jobs.add_metric(names, count)
    yield from (up, age, kinds, jobs)


@login_not_required
@never_cache
def scrape(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "").encode()
    has_token = settings.METRICS_TOKEN and secrets.compare_digest(
        given, f"Bearer {settings.METRICS_TOKEN}".encode()
    )
    if not (has_token or request.user.is_superuser):
        refusal = "Send RUNYARD_METRICS_TOKEN as a Bearer token, or sign in as a superuser.\n"
        return HttpResponse(refusal, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(REGISTRY) + generate_latest(_Stored()), CONTENT_TYPE_LATEST)
