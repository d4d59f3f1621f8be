"""What cannot be watched: YuniKorn, and the order that Kueue reports for its lines."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from django.db import connection as database

from jobs import hints
from jobs.cluster import ClusterError
from jobs.cluster.connection import Connection
from jobs.cluster.yunikorn import fetch
from jobs.database import release
from jobs.formats.objects import integer, mapping, mappings, text
from jobs.kinds.facts import ApiKind
from jobs.mirror.sources import POLLED, RowUpdate
from jobs.mirror.store import Complete, Report
from jobs.mirror.writer import Work
from jobs.models import Cluster, Job, Pod, Queue, ReportedLine, SyncState
from jobs.queues import kueue, yunikorn

log = logging.getLogger(__name__)

POLL_SECONDS = 3.0


class Polls(threading.Thread):
    def __init__(self, cluster_id: int, connection: Connection, put: Callable[[Work], None]) -> None:
        super().__init__(name="polls", daemon=True)
        self._cluster_id, self._connection, self._put = cluster_id, connection, put
        self._stopping = threading.Event()
        self._sent: dict[str, dict[str, RowUpdate]] = {}

    def stop(self) -> None:
        self._stopping.set()
        self.join(1)

    def run(self) -> None:
        while True:
            try:
                self.poll()
            except Exception:
                log.exception("A poll failed, and will run again")
                database.close()
            release()
            if self._stopping.wait(POLL_SECONDS):
                return database.close()

    def poll(self) -> None:
        self._lines()
        self._yunikorn()

    def _yunikorn(self) -> None:
        if not (url := Cluster.objects.values_list("yunikorn_url", flat=True).get(id=self._cluster_id)):
            return self._report(SyncState.MISSING)
        release()
        try:
            root = mapping(fetch(url, "queues"))
            listed = [
                app
                for state in ("active", "rejected")
                for app in mappings(fetch(url, f"applications/{state}"))
            ]
            if not text(root, "queuename"):
                raise ClusterError(502, "the address does not answer as YuniKorn")
        except ClusterError as error:
            return self._report(SyncState.FAILING, error.message)
        entries = list(map(yunikorn.read_application, listed))
        jobs = self._jobs_of({entry.name for entry in entries})
        queues = yunikorn.read_queues(root, Counter(entry.queue for entry in entries if entry.in_line))
        self._send(yunikorn.QUEUE, [RowUpdate(POLLED[yunikorn.QUEUE.key], queue) for queue in queues])
        self._send(
            yunikorn.APPLICATION,
            [
                RowUpdate(POLLED[yunikorn.APPLICATION.key], replace(entry, namespace=namespace), job_uid)
                for entry in entries
                for namespace, job_uid in [jobs.get(entry.name, (entry.namespace, ""))]
            ],
        )
        return self._report(SyncState.SYNCED)

    def _jobs_of(self, applications: set[str]) -> dict[str, tuple[str, str]]:
        """The namespace and the job of each, unless several jobs share it."""
        pods = Pod.objects.filter(cluster=self._cluster_id, source="Pod", deleted_at=None).exclude(
            application=""
        )
        active = Job.objects.filter(finished_at=None, deleted_at=None).values("uid")
        found = set(pods.filter(job_uid__in=active).values_list("application", "namespace", "job_uid"))
        jobs = Counter(application for application, _, _ in found)
        return {
            name: (namespace, uid)
            for name, namespace, uid in found
            if jobs[name] == 1 and name in applications
        }

    def _send(self, kind: ApiKind, updates: list[RowUpdate]) -> None:
        before, now = self._sent.get(kind.key), {update.facts.uid: update for update in updates}
        for uid, update in now.items():
            if not before or before.get(uid) != update:
                self._put(update)
        if before is None or before.keys() - now.keys():
            self._put(Complete(kind.key, frozenset(now)))
        self._sent[kind.key] = now

    def _report(self, state: SyncState, message: str = "") -> None:
        if state == SyncState.MISSING:
            self._sent.clear()
        for key in POLLED:
            self._put(Report(key, state, message=message))

    def _lines(self) -> None:
        queues = Queue.objects.filter(
            cluster=self._cluster_id, source=kueue.CLUSTER_QUEUE.key, deleted_at=None
        )
        resource = self._connection.known(kueue.VISIBILITY)
        stored = dict(ReportedLine.objects.filter(queue__in=queues).values_list("queue", "order"))
        for queue in queues.only("name", "waiting") if resource or stored else ():
            order = []
            if resource and queue.waiting:
                path = resource.path(name=queue.name, subresource="pendingworkloads")
                try:
                    reply = self._connection.client.request(
                        "GET", path, query={"limit": ReportedLine.PLACES}, read_seconds=5
                    )
                except ClusterError:
                    reply = {}  # It needs a right of its own. The order is then worked out.
                items = sorted(
                    mappings(reply, "items"), key=lambda item: integer(item, "positionInClusterQueue")
                )
                order = [
                    [
                        text(each, "metadata", "namespace"),
                        text(each, "metadata", "name"),
                        integer(each, "priority"),
                    ]
                    for each in items
                ]
            if order != stored.get(queue.id, []):
                ReportedLine.objects.update_or_create(queue=queue, defaults={"order": order})
                hints.announce([hints.LINES])
