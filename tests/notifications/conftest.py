import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.utils import timezone

from jobs.mirror.store import Report
from jobs.models import SyncState
from jobs.notifications import subscriptions
from jobs.notifications.collector import Collector
from jobs.notifications.models import Destination, Message, Occasion
from tests import builders

SECRET = "s3cr3t-t0ken"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.answering.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver(db):
    """Starts a webhook on loopback, with a destination that points at it."""
    started = []

    def start(name="Hook", path="", **fields):
        hook = ThreadingHTTPServer(("127.0.0.1", 0), Hook)
        hook.got, hook.status, hook.answering = [], 200, threading.Event()
        hook.answering.set()
        hook.url = f"json://127.0.0.1:{hook.server_port}/{SECRET}{path}"
        hook.destination = Destination.objects.create(name=name, url=hook.url, service="JSON", **fields)
        threading.Thread(target=hook.serve_forever, args=[0.01]).start()
        started.append(hook)
        return hook

    yield start
    for hook in started:
        hook.answering.set()
        hook.shutdown()
        hook.server_close()


class World:
    """A mirrored cluster and a collector, on a clock that can be put forward."""

    def __init__(self, feed, monkeypatch):
        self.feed, self.collector, self._ahead = feed, Collector(), timedelta()
        real = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: real() + self._ahead)

    def wait(self, seconds):
        self._ahead += timedelta(seconds=seconds)

    def restart(self):
        self.collector = Collector()

    def imported(self, feed=None):
        for key in ("Job.batch", "CronJob.batch"):
            (feed or self.feed).store.report(Report(key, SyncState.SYNCED))

    def titles(self):
        """Of all messages, once everything has settled."""
        self.collector()
        self.wait(4)
        self.collector()
        return list(Message.objects.order_by("id").values_list("title", flat=True))

    def run(self, name="train", **options):
        job = builders.stored(builders.job(name, **options), creationTimestamp=stamp())
        self.feed(job, builders.pod(job))
        return job


@pytest.fixture
def world(feed, monkeypatch, settings):
    settings.PUBLIC_URL = "https://example.org/runyard"
    return World(feed, monkeypatch)


def stamp():
    return f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}"


def ended(job, how="Failed", **condition):
    condition = {"type": how, "status": "True", "lastTransitionTime": stamp(), **condition}
    return {**job, "status": {"conditions": [condition]}}


def subscribe(person, namespace="speech", destination="Hook", events=Occasion.values):
    return subscriptions.subscribe(person.user, destination=destination, namespace=namespace, events=events)[
        0
    ]
