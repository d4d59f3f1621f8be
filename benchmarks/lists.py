"""Lists over the jobs that benchmarks/past.py makes, through pages, the admin and REST."""

from datetime import UTC, datetime, timedelta
from functools import partial

import orjson
from django.utils.http import urlsafe_base64_encode

from benchmarks.requests import Request
from benchmarks.server import Server

_MAKE_VIEWER = """
from django.contrib.auth.models import User
user, _ = User.objects.get_or_create(username="few")
user.set_password("few-namespaces")
user.save()
for namespace in ("speech", "team-17", "team-33"):
    user.grants.get_or_create(role="viewer", namespace=namespace)
"""


def catalogue(server: Server) -> dict[str, Request]:
    today = datetime.now(UTC).date()
    start, end = today - timedelta(210), today - timedelta(180)
    month, ended = f"since={start}&until={end}", f"finished_since={start}&finished_until={end}"
    old = server.request(f"/api/v1/jobs/?until={start}&limit=1").json()["results"][0]
    paths = {
        "Overview": "/",
        "Jobs page": "/jobs/",
        "Jobs page, last page": f"/jobs/?cursor={_last('-created_at', '1970-01-01T00:00:00Z')}",
        "Jobs page, failed, by GPUs": "/jobs/?state=failed&ordering=-gpus",
        "Jobs page, a namespace by owner": "/jobs/?namespace=team-33&ordering=owner",
        "Jobs page, a month of a namespace": f"/jobs/?{month}&namespace=speech",
        "Jobs page, a month's failures of one cause": f"/jobs/?{ended}&state=failed&reason=OOMKilled",
        "Jobs page, a month's preempted jobs": f"/jobs/?{month}&preempted=true",
        "Search for one job": f"/jobs/?search={old['name'][-6:]}",
        "Search for two common words": "/jobs/?search=llama+robot-12",
        "Search for two letters that no job has": "/jobs/?search=zq",
        "Suggestions to compare with": f"/compare/?uid={old['uid']}",
        "Admin list": "/admin/jobs/job/",
        "Admin list, failed, by owner, last page": (
            f"/admin/jobs/job/?state=Failed&o=6&p={_last('owner', 'z', '1970-01-01T00:00:00Z')}"
        ),
        "REST list, failed on a node, by name": "/api/v1/jobs/?node=gpu-7&ordering=name",
        "REST list, by start, last page": (
            f"/api/v1/jobs/?ordering=started_at&cursor={_last('started_at', None)}"
        ),
        # The filter leaves many jobs, and none of them is near the start of the order.
        "REST list, the busiest owner by priority": "/api/v1/jobs/?owner=robot-0&ordering=-priority",
        "Search for a common word, by name": "/api/v1/jobs/?search=llama&ordering=name",
    }
    server.command("shell", "-c", _MAKE_VIEWER)
    viewer = Server(server.pid, server.url, server.env)
    viewer.sign_in("few", "few-namespaces")
    return {
        **{name: partial(server.request, path) for name, path in paths.items()},
        "Jobs page of a viewer of three namespaces": partial(viewer.request, "/jobs/"),
        "The same viewer, failed, by name": partial(viewer.request, "/jobs/?state=failed&ordering=name"),
    }


def _last(ordering: str, *beyond_the_end: str | None) -> str:
    """The cursor of Previous on a page past the last."""
    return urlsafe_base64_encode(orjson.dumps([ordering, True, *beyond_the_end, 0]))
