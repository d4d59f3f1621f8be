"""A reflector for each kind that one cluster serves, or for each namespace of it, all feeding one writer."""

import logging
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from django.conf import settings
from django.utils import timezone

from jobs import metrics
from jobs.cluster import Reflector, Resource
from jobs.cluster.connection import Connection
from jobs.cluster.discovery import Catalogue
from jobs.cluster.reflector import Change, Event, Listed, Timing
from jobs.formats.objects import text
from jobs.kinds.pods import PodFacts
from jobs.kinds.registry import JOB_KINDS
from jobs.mirror.polls import Polls
from jobs.mirror.sources import KINDS, TABLES, JobUpdate, RowUpdate, translate
from jobs.mirror.store import Complete, Report, Store
from jobs.mirror.tails import Tails
from jobs.mirror.writer import Writer
from jobs.models import Cluster, SyncState

log = logging.getLogger(__name__)

STALLED_SECONDS = 10  # Jobs wait for another kind's list for as long as it keeps coming.
_WORST_FIRST = (SyncState.FAILING, SyncState.LOADING, SyncState.FORBIDDEN, SyncState.SYNCED)


class Watches:
    def __init__(
        self, cluster: Cluster, connection: Connection, timing: Timing, doubt: threading.Event
    ) -> None:
        """`doubt` is set when a watch fails, since the kind or the whole cluster may have gone."""
        self._name = cluster.name
        self._earlier: dict[str, float] = cluster.heard  # By the mirror that ran before this one.
        self._client = connection.client
        self._timing = timing
        self._doubt = doubt
        self._reflectors: dict[str, list[Reflector]] = {}
        self._reports: dict[str, dict[str, Report]] = {}  # By kind, then by namespace.
        self._reporting = threading.Lock()
        self._writer = Writer(Store(cluster.id), cluster.name)
        self._writer.start()
        self._polls = Polls(cluster.id, connection, self._writer.put)
        self._polls.start()
        self._tails = Tails(cluster.id, connection.client)

    @property
    def heard(self) -> dict[str, float]:
        """When each kind last showed life, in Unix seconds."""
        return {
            key: min(each.heard_at or self._earlier.get(key, 0) for each in group)
            for key, group in self._reflectors.items()
        }

    def _last_heard(self, key: str, namespace: str) -> datetime | None:
        reflectors = (each for each in self._reflectors.get(key, ()) if each.namespace == namespace)
        at = next((each.heard_at for each in reflectors), 0) or self._earlier.get(key)
        return datetime.fromtimestamp(at, UTC) if at else None

    def follow(self, catalogue: Catalogue, stopping: threading.Event) -> None:
        # Jobs go last: each is then written once, in its true state, with no made-up first transition.
        started = [reflector for key in TABLES for reflector in self._follow(key, catalogue)]
        for reflector in started:
            while not (reflector.tried.wait(0.1) or stopping.is_set()):
                if time.monotonic() - reflector.listed_at > STALLED_SECONDS:
                    break
        for key in () if stopping.is_set() else JOB_KINDS:
            self._follow(key, catalogue)

    def stop(self) -> None:
        for key in list(self._reflectors):
            self._unfollow(key)
        self._polls.stop()
        self._tails.stop()
        self._writer.stop()

    def _unfollow(self, key: str) -> None:
        for reflector in self._reflectors.pop(key, ()):
            reflector.stop()

    def _follow(self, key: str, catalogue: Catalogue) -> list[Reflector]:
        """Returns the reflectors that have just been started."""
        resource, current = catalogue.find(KINDS[key]), self._reflectors.get(key)
        if current and current[0].resource == resource:
            return []
        if KINDS[key].group in catalogue.unknown_groups and (current or not resource):
            if not current:
                self._writer.put(Report(key, SyncState.FAILING, message="its API group does not answer"))
            return []
        self._unfollow(key)
        if resource is None:
            self._writer.put(Report(key, SyncState.MISSING))
            return []
        namespaces = tuple(settings.NAMESPACES if resource.namespaced else ())
        loading = Report(key, SyncState.LOADING, resource.version)
        self._writer.put(loading)
        if namespaces:
            self._writer.put(
                Complete(key, frozenset(), last_seen=self._last_heard(key, ""), outside=namespaces)
            )
        self._reports[key] = dict.fromkeys(namespaces, loading)
        started = self._reflectors[key] = [
            Reflector(self._client, resource, partial(self._receive, key, resource, each), self._timing, each)
            for each in namespaces or [""]
        ]
        for reflector in started:
            reflector.start()
        return started

    def _receive(self, key: str, resource: Resource, namespace: str, event: Event) -> None:
        if threading.current_thread() not in self._reflectors.get(key, ()):
            return  # The last words of a reflector that has been replaced.
        if isinstance(event, Change):
            self._receive_change(key, namespace, event)
        elif isinstance(event, Listed):
            self._writer.put(Complete(key, event.uids, namespace, self._last_heard(key, namespace)))
            self._report(namespace, Report(key, SyncState.SYNCED, resource.version))
        elif event.error is None:
            self._report(namespace, Report(key, SyncState.SYNCED, resource.version))
        else:
            metrics.WATCH_ERRORS.labels(self._name, key, event.error.status).inc()
            forbidden = event.error.status == 403
            state = SyncState.FORBIDDEN if forbidden else SyncState.FAILING
            self._report(namespace, Report(key, state, resource.version, event.error.message))
            if not forbidden:
                self._doubt.set()

    def _report(self, namespace: str, report: Report) -> None:
        with self._reporting:
            reports = self._reports[report.key]
            reports[namespace] = report
            self._writer.put(min(reports.values(), key=lambda each: _WORST_FIRST.index(each.state)))

    def _receive_change(self, key: str, namespace: str, change: Change) -> None:
        try:
            update = translate(key, change.object, timezone.now() if change.deleted else None)
        except Exception:
            return log.exception("Skipped the %s %r", key, text(change.object, "metadata", "name"))
        if isinstance(update, JobUpdate):
            update = replace(update, last_seen=self._last_heard(key, namespace))
        if isinstance(update, RowUpdate) and isinstance(update.facts, PodFacts) and update.job_uid:
            self._tails.notice(update.facts, update.job_uid, change.object)
        return self._writer.put(update) if update else None
