"""The requests that are timed, through pages, the admin and REST."""

import itertools
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from urllib3 import BaseHTTPResponse

from benchmarks import seeding
from benchmarks.server import Server
from jobs.formats import manifests

REPEATS = 20

_COMMAND = "job run --name tf --docker_image tf:2 --num_workers 8 --worker_resources memory=4G,vcores=2,gpu=1"
_FORM = {
    "intent": "check",
    "framework": "tensorflow",
    "namespace": "nlp",
    "queue": "gpu",
    "priority_class": "low",
    "image": "trainer:1",
    "command": "python train.py",
    "env": "\n".join(f"SETTING_{number}=on" for number in range(20)),
    "tensorboard.on": "on",
    "scheduling.timeout": "2h",
    **{
        f"roles.{role}.{name}": "1"
        for role in ("chief", "worker", "ps")
        for name in ("replicas", "gpus", "cpu")
    },
}

Request = Callable[[], BaseHTTPResponse]


def catalogue(server: Server, uid: str) -> dict[str, Request]:
    queue = server.request("/api/v1/queues/?name=nlp").json()["results"][0]["uid"]
    paths = {
        "Jobs page": "/jobs/",
        "Jobs page, searched and sorted": "/jobs/?search=llama+robot&ordering=-gpus",
        "A job's page": f"/jobs/{uid}/",
        "New job form": "/jobs/new/",
        "Queues page": "/queues/",
        "The page of the queue that they all wait in": f"/queues/{queue}/",
        "Overview": "/",
        "REST line of that queue": f"/api/v1/queues/{queue}/line/",
        "REST outlook for a change of priority": f"/api/v1/jobs/{uid}/outlook/",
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
        "Form feedback, with a dry run": partial(server.post_form, "/jobs/new/", _FORM),
        "REST import of a Submarine command": partial(
            server.request, "/api/v1/jobs/import/?namespace=nlp", _COMMAND
        ),
    }


def of_schedules(server: Server, uid: str) -> dict[str, Request]:
    paths = {
        "Schedules page": "/schedules/",
        "A schedule's page": f"/schedules/{uid}/",
        "The next 24 hours": "/schedules/next-day/",
        "Admin list of schedules": "/admin/jobs/schedule/",
        "REST list of 50 schedules": "/api/v1/schedules/",
    }
    scheduled = _FORM | {"scheduled": "on", "schedule": "0 2 * * *", "time_zone": "Europe/Paris"}
    return {
        **{name: partial(server.request, path) for name, path in paths.items()},
        "Form feedback for a schedule": partial(server.post_form, "/jobs/new/", scheduled),
    }


def timed(request: Request) -> list[float]:
    """The first answer fills caches, and is left out."""
    return [once(request) for _ in range(REPEATS + 1)][1:]


def once(request: Request) -> float:
    began = time.perf_counter()
    response = request()
    seconds = time.perf_counter() - began
    if response.status != 200 or b"notice error" in response.data:
        raise RuntimeError(f"{response.url} answered {response.status}: {response.data[:500]!r}")
    return seconds


def of_history(server: Server) -> dict[str, Request]:
    today = datetime.now(UTC).date()
    year = f"since={today - timedelta(365)}&until={today}&time_zone=America/Los_Angeles"
    paths = {
        "Usage page, a year": f"/usage/?{year}",
        "Usage page, a year by owner": f"/usage/?{year}&by=owner",
        "Usage page, a year of one namespace": f"/usage/?{year}&by=owner&namespace=speech",
        "Usage page, 30 days": "/usage/?time_zone=Asia/Kolkata",
        "REST usage, a year": f"/api/v1/usage/?{year}",
    }
    return {name: partial(server.request, path) for name, path in paths.items()}
