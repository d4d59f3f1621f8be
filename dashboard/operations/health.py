import threading

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from jobs.models import Cluster, KindStatus, SyncState

# Or each takeover of the mirror would take every web process out of service at once.
was_ready = threading.Event()


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """One cluster is enough. One that does not answer has been tried, and has history to show."""
    clusters = Cluster.objects.filter(configured=True)
    loading = KindStatus.objects.filter(cluster__trouble="", state=SyncState.LOADING).values("cluster")
    try:
        is_ready = (clusters if was_ready.is_set() else clusters.exclude(id__in=loading)).exists()
    except OperationalError:
        return HttpResponse("the database does not answer\n", content_type="text/plain", status=503)
    if not is_ready:
        return HttpResponse("loading\n", content_type="text/plain", status=503)
    was_ready.set()
    return alive(request)
