import socket
import threading
from types import SimpleNamespace

import pytest
import uvicorn
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone
from hypothesis import settings

from dashboard.operations import health
from jobs.kinds.registry import key_of
from jobs.mirror.sources import KINDS, translate
from jobs.mirror.store import Store
from jobs.models import Cluster, Grant, Job
from tests.builders import uid
from tests.support import EVERY_FAULT, eventually

_LONGEST = ("actions", "faults", "browser", "upstream", "sandbox", "mirror", "proxied", "proof")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


class Feed:
    """Hands objects to the mirror's store as a watch would, for tests that need no cluster."""

    def __init__(self, identity="test"):
        self.cluster = Cluster.objects.create(identity=identity, name=identity, url="https://cluster.test")
        self.store = Store(self.cluster.id)

    def events(self, events):
        updates = (
            translate(key_of(obj), obj, timezone.now() if deleted else None)
            for obj, deleted in events
            if key_of(obj) in KINDS
        )
        self.store.update([update for update in updates if update])

    def __call__(self, *objects, deleted=False):
        self.events((obj, deleted) for obj in objects)

    def job(self, obj):
        return Job.objects.get(cluster=self.cluster, uid=uid(obj))


@pytest.fixture
def feed(db):
    return Feed()


@pytest.fixture
def people(db):
    """Signed-in clients. All but the superuser and the outsider have a role in `speech`."""

    def person(name, role="", namespace="speech", **extra):
        user = User.objects.create_user(name, is_staff=True, is_superuser=not role)
        if role:
            Grant.objects.create(user=user, role=role, namespace=namespace, **extra)
        client = Client()
        client.force_login(user)
        client.user = user
        return client

    return SimpleNamespace(
        admin=person("admin"),
        operator=person("operator", "operator"),
        owner=person("owner", "member", max_priority=1000),
        teammate=person("teammate", "member"),
        viewer=person("viewer", "viewer"),
        outsider=person("outsider", "operator", "vision"),
    )


@pytest.fixture
def server(transactional_db):
    """The real ASGI server, on a free port. Yields its host and port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(
            "dashboard.asgi:application", lifespan="on", log_config=None, timeout_graceful_shutdown=2
        )
        running = uvicorn.Server(config)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        eventually(lambda: running.started)
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        running.should_exit = True
        thread.join()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Each package goes to one worker, so that its cluster starts once, and the longest go first."""
    config.hook.pytest_deselected(items=[each for each in items if not _belongs(each)])
    items[:] = filter(_belongs, items)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
    yield
    packages = [*_LONGEST, *sorted({item.path.parent.name for item in items})]
    items.sort(key=lambda item: packages.index(item.path.parent.name))


def _belongs(item):
    if item.get_closest_marker("slow") and not EVERY_FAULT:
        return False
    if connection.vendor == "sqlite":
        return True
    # The second database needs only the tests that use it. Those of upstream are about schemas.
    uses_it = {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db")
    return uses_it and not item.get_closest_marker("sqlite") and item.path.parent.name != "upstream"


@pytest.fixture(autouse=True)
def _not_yet_ready():
    health.was_ready.clear()
