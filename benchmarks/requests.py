"""The requests that are timed, through pages, the admin and REST."""

import itertools
import time
from collections.abc import Callable
from functools import partial

from urllib3 import BaseHTTPResponse

from benchmarks import seeding
from benchmarks.server import Server
from jobs.formats import manifests

REPEATS = 30

Request = Callable[[], BaseHTTPResponse]


def catalogue(server: Server, uid: str) -> dict[str, Request]:
    paths = {
        "Jobs page": "/jobs/",
        "Jobs page, searched and sorted": "/jobs/?search=llama+robot&ordering=-gpus",
        "A job's page": f"/jobs/{uid}/",
        "Queues page": "/queues/",
        "Admin list of jobs": "/admin/jobs/job/",
        "REST list of 50 jobs": "/api/v1/jobs/",
        "REST list of 500 jobs": "/api/v1/jobs/?limit=500",
    }
    verbs = itertools.cycle(("suspend", "resume"))
    source = manifests.dump(seeding.job(-1)[1] | {"metadata": {"name": "checked", "namespace": "nlp"}})
    return {
        **{name: partial(server.request, path) for name, path in paths.items()},
        "REST suspend or resume, until confirmed": lambda: server.request(
            f"/api/v1/jobs/{uid}/{next(verbs)}/", ""
        ),
        "REST dry run of a manifest": partial(server.request, "/api/v1/jobs/?dry_run=true", source),
    }


def timed(request: Request) -> list[float]:
    """The first answer fills caches, and is left out."""
    seconds = []
    for _ in range(REPEATS + 1):
        began = time.perf_counter()
        response = request()
        seconds.append(time.perf_counter() - began)
        if response.status != 200:
            raise RuntimeError(f"{response.url} answered {response.status}: {response.data[:500]!r}")
    return seconds[1:]
