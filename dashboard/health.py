from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse

from jobs.cluster.connection import connections
from jobs.models import KindStatus, SyncState


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """A cluster that does not answer has been tried: its history can be served meanwhile."""
    untried = KindStatus.objects.filter(
        cluster__configured=True, cluster__trouble="", state=SyncState.LOADING
    )
    if not connections or untried.exists():
        return HttpResponse("loading\n", content_type="text/plain", status=503)
    return alive(request)
