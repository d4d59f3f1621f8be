"""A reflector for each kind that one cluster serves, all feeding one writer."""

import logging
import threading
import time
from functools import partial

from django.utils import timezone

from jobs.cluster import Reflector, Resource
from jobs.cluster.connection import Connection
from jobs.cluster.discovery import Catalogue
from jobs.cluster.reflector import Change, Event, Listed, Timing
from jobs.formats.objects import text
from jobs.kinds.pods import PodFacts
from jobs.kinds.registry import JOB_KINDS
from jobs.mirror.polls import Polls
from jobs.mirror.sources import KINDS, TABLES, RowUpdate, translate
from jobs.mirror.store import Complete, Report, Store
from jobs.mirror.tails import Tails
from jobs.mirror.writer import Writer
from jobs.models import SyncState

log = logging.getLogger(__name__)

HEAD_START_SECONDS = 10


class Watches:
    def __init__(
        self, cluster_id: int, connection: Connection, timing: Timing, doubt: threading.Event
    ) -> None:
        """`doubt` is set when a watch fails, since the kind or the whole cluster may have gone."""
        self.cluster_id = cluster_id
        self._client = connection.client
        self._timing = timing
        self._doubt = doubt
        self._reflectors: dict[str, Reflector] = {}
        self._writer = Writer(Store(cluster_id))
        self._writer.start()
        self._polls = Polls(cluster_id, connection, self._writer.put)
        self._polls.start()
        self._tails = Tails(cluster_id, connection.client)

    def follow(self, catalogue: Catalogue, stopping: threading.Event) -> None:
        # Jobs go last: each is then written once, in its true state, with no made-up first transition.
        started = [reflector for key in TABLES if (reflector := self._follow(key, catalogue))]
        deadline = time.monotonic() + HEAD_START_SECONDS
        for reflector in started:
            while not reflector.tried.wait(0.1) and time.monotonic() < deadline and not stopping.is_set():
                pass
        for key in JOB_KINDS:
            self._follow(key, catalogue)

    def stop(self) -> None:
        for reflector in self._reflectors.values():
            reflector.stop()
        self._polls.stop()
        self._tails.stop()
        self._writer.stop()

    def _follow(self, key: str, catalogue: Catalogue) -> Reflector | None:
        """Returns the reflector, if it has just been started."""
        resource, current = catalogue.find(KINDS[key]), self._reflectors.get(key)
        if current and current.resource == resource:
            return None
        if KINDS[key].group in catalogue.unknown_groups and (current or not resource):
            if not current:
                self._writer.put(Report(key, SyncState.FAILING, message="its API group does not answer"))
            return None
        if current:
            self._reflectors.pop(key).stop()
        if resource is None:
            self._writer.put(Report(key, SyncState.MISSING))
            return None
        self._writer.put(Report(key, SyncState.LOADING, resource.version))
        reflector = Reflector(self._client, resource, partial(self._receive, key, resource), self._timing)
        self._reflectors[key] = reflector
        reflector.start()
        return reflector

    def _receive(self, key: str, resource: Resource, event: Event) -> None:
        if self._reflectors.get(key) is not threading.current_thread():
            return  # The last words of a reflector that has been replaced.
        if isinstance(event, Change):
            self._receive_change(key, event)
        elif isinstance(event, Listed):
            self._writer.put(Complete(key, event.uids))
            self._writer.put(Report(key, SyncState.SYNCED, resource.version))
        elif event.error is None:
            self._writer.put(Report(key, SyncState.SYNCED, resource.version))
        else:
            forbidden = event.error.status == 403
            state = SyncState.FORBIDDEN if forbidden else SyncState.FAILING
            self._writer.put(Report(key, state, resource.version, event.error.message))
            if not forbidden:
                self._doubt.set()

    def _receive_change(self, key: str, change: Change) -> None:
        try:
            update = translate(key, change.object, timezone.now() if change.deleted else None)
        except Exception:
            return log.exception("Skipped the %s %r", key, text(change.object, "metadata", "name"))
        if isinstance(update, RowUpdate) and isinstance(update.facts, PodFacts) and update.job_uid:
            self._tails.notice(update.facts, update.job_uid, change.object)
        return self._writer.put(update) if update else None
