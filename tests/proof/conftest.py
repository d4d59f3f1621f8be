"""A team's rows in one cluster, with the same objects on a real API server, and everyone who might ask."""

import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from dashboard.accounts.models import Token
from jobs import models
from jobs.cluster.connection import Connection, connections
from jobs.cluster.resource import PODS
from jobs.mirror.sources import GROUPS, KINDS
from jobs.notifications.models import Destination, Message, Subscription
from sandbox import base, crds, resources
from sandbox.control_plane import ControlPlane
from tests import builders as make
from tests.conftest import Feed
from tests.proof.effort import LONG

# Rights are the same on either database, so a quick run tries them on one.
collect_ignore = ["test_permissions.py"] if connection.vendor == "postgresql" and not LONG else []

_WRITE = re.compile(r'(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "(\w+)"')
# A refusal is audited, and a token notes its use.
_BOOKKEEPING = (
    'INSERT INTO "jobs_auditentry"',
    'UPDATE "jobs_auditentry"',
    'UPDATE "accounts_token" SET "used_at"',
)


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Once it is filled, each write is noted and sent as a dry run, so it stays the same."""
    with ControlPlane(tmp_path_factory.mktemp("plane"), controllers=False, durable=False) as plane:
        client, writes = plane.client, []
        crds.install(client)
        base.install(client)
        client.request(
            "POST", "/api/v1/namespaces/speech/serviceaccounts", body={"metadata": {"name": "default"}}
        )
        client.create(resources.LOCAL_QUEUES, make.local_queue("spare"))

        def create(resource, obj):
            obj["metadata"].pop("uid", None)
            return client.create(resource, obj).object

        job = create(resources.JOBS, make.job("wombat", queue="gpu", owner="owner", suspend=True))
        pod, paused = make.pod(job, "wombat-0"), make.cron_job("wombat-paused", owner="owner")
        del pod["spec"]["nodeName"]  # With no kubelet to ask, its log is empty.
        paused["spec"]["suspend"] = True
        objects = [
            job,
            create(resources.WORKLOADS, make.workload(job)),
            create(PODS, pod),
            create(resources.JOBS, make.job("wombat-held", owner="owner", suspend=True)),
            create(resources.CRON_JOBS, make.cron_job("wombat-nightly", owner="owner")),
            create(resources.CRON_JOBS, paused),
        ]
        for each in (resources.LOCAL_QUEUES, resources.CLUSTER_QUEUES, resources.WORKLOAD_PRIORITY_CLASSES):
            objects += [
                {"apiVersion": each.api_version, "kind": each.kind, **obj} for obj in client.objects(each)
            ]
        for_real = client.open

        def rehearsed(method, path, *, query=None, **more):
            if method != "GET" and not (query or {}).get("dryRun"):
                writes.append(f"{method} {path}")
                query = {**(query or {}), "dryRun": "All"}
                if method == "DELETE":  # Which reads its options from the body.
                    more["body"] = {**more["body"], "dryRun": ["All"]}
            return for_real(method, path, query=query, **more)

        client.open = rehearsed
        connected = Connection(client, GROUPS)
        connected.rediscover()
        yield SimpleNamespace(connection=connected, objects=objects, writes=writes)


@pytest.fixture(scope="package")
def webhook(cluster):
    class Noting(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            cluster.writes.append("a notification")
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Noting) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"json://127.0.0.1:{server.server_port}/swordfish"
        server.shutdown()


@pytest.fixture
def world(cluster, webhook, people, monkeypatch):
    """The ids of its rows, by the names that paths use for them. All that can be owned is the owner's."""
    monkeypatch.setattr("jobs.actions.runner.CONFIRM_SECONDS", 0)  # No mirror runs.
    feed, owner = Feed("alfa"), people.owner.user
    feed(*cluster.objects)
    monkeypatch.setitem(connections, feed.cluster.id, cluster.connection)
    models.KindStatus.objects.bulk_create(
        models.KindStatus(
            cluster=feed.cluster,
            source=key,
            version=found.version,
            state=models.SyncState.SYNCED,
            since=timezone.now(),
        )
        for key, kind in KINDS.items()
        if (found := cluster.connection.known(kind))
    )
    here = {"cluster": feed.cluster, "namespace": "speech"}
    destination = Destination.objects.create(name="chat", url=webhook, service="JSON")
    token = Token(user=owner, name="wombat")
    token.issue()
    rows = {
        "job": models.Job.objects.get(name="wombat"),
        "held": models.Job.objects.get(name="wombat-held"),
        "schedule": models.Schedule.objects.get(suspended=False),
        "paused": models.Schedule.objects.get(suspended=True),
        "queue": models.Queue.objects.get(namespace="speech", name="gpu"),
        "pool": models.Queue.objects.get(name="speech"),
        "queueentry": models.QueueEntry.objects.get(),
        "pod": models.Pod.objects.get(),
        "priorityclass": models.PriorityClass.objects.get(name="low"),
        "auditentry": models.AuditEntry.objects.create(**here, name="wombat", action="suspend"),
        "jobtemplate": models.JobTemplate.objects.create(
            **here, name="wombat", owner="owner", source="framework: job\nimage: hunter2"
        ),
        "job_type": ContentType.objects.get_for_model(models.Job),
        "cluster": feed.cluster,
        "user": owner,
        "group": Group.objects.create(name="wombats"),
        "grant": owner.grants.get(),
        "token": token,
        "destination": destination,
        "subscription": Subscription.objects.create(
            user=owner, destination=destination, namespace="speech", events=["failed"], since=timezone.now()
        ),
        "message": Message.objects.create(destination=destination, title="wombat", state="given_up"),
    }
    return SimpleNamespace(**rows)


@pytest.fixture
def everyone(people):
    """The token is a superuser's, so that only its being read-only can stop it."""
    elsewhere, user = Client(), User.objects.create_user("elsewhere", is_staff=True)
    models.Grant.objects.create(user=user, role="operator", namespace="*", cluster=Feed("bravo").cluster)
    elsewhere.force_login(user)
    secret = Token(user=people.admin.user, read_only=True).issue()
    token = Client(headers={"Authorization": f"Bearer {secret}"})
    return {"anonymous": Client(), "token": token, "elsewhere": elsewhere, **vars(people)}


@pytest.fixture
def undone(cluster, db, monkeypatch):
    """A block whose changes are taken back. It yields what was written, here or outside."""
    monkeypatch.setattr(connection, "close", lambda: None)  # That would end the test's transaction.

    def note(execute, sql, *arguments):
        result = execute(sql, *arguments)
        did_write = _WRITE.match(sql) and (sql.startswith("INSERT") or arguments[-1]["cursor"].rowcount)
        if did_write and not sql.startswith(_BOOKKEEPING):
            cluster.writes.append(sql)
        return result

    @contextlib.contextmanager
    def block():
        cluster.writes.clear()
        with transaction.atomic(), connection.execute_wrapper(note):
            yield cluster.writes
            transaction.set_rollback(True)

    yield block
    monkeypatch.undo()  # Before the database's own teardown.
