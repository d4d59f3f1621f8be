"""Saves the end of a failed pod's log. It races the pod's deletion, so it does not wait for the writer."""

import contextlib
import itertools
import logging
import queue
import threading
from collections import OrderedDict
from datetime import timedelta

from django.db import connection

from jobs import hints
from jobs.cluster import Client, ClusterError
from jobs.cluster.client import Query
from jobs.cluster.logs import WHOLE_BYTES
from jobs.formats.objects import Json
from jobs.formats.terminal import plain
from jobs.kinds.facts import sentence
from jobs.kinds.pods import BURST, Crash, PodFacts, blame_order, crash_of
from jobs.models import LogTail, Pod

log = logging.getLogger(__name__)

LINES = 200
KEPT_BYTES = 64 * 1024
KEPT_PER_JOB = 20
_READERS = 4
_RETRY_SECONDS = (0.2, 1, 3)
_BACKLOG = 10_000
_FIRST_FEW, _AT_ONCE = 3, timedelta(seconds=10)  # The rest of a gang that dies together is not the cause.
_REMEMBERED_JOBS = 2000


class Tails:
    def __init__(self, cluster_id: int, client: Client) -> None:
        self._cluster_id, self._client = cluster_id, client
        self._chosen: OrderedDict[str, list[PodFacts]] = OrderedDict()
        self._order = itertools.count()
        self._stopping = threading.Event()
        # The latest first: a first import has many old failures, and their pods are in no hurry.
        self._wanted: queue.PriorityQueue[tuple[float, int, PodFacts | None, str, Crash | None]] = (
            queue.PriorityQueue(_BACKLOG)
        )
        self._readers = [
            threading.Thread(target=self._read, name="log tails", daemon=True) for _ in range(_READERS)
        ]
        for reader in self._readers:
            reader.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._wanted.mutex:
            self._wanted.queue.clear()
        for _ in self._readers:
            self._wanted.put((0, next(self._order), None, "", None))
        for reader in self._readers:
            reader.join(0.5)

    def notice(self, pod: PodFacts, owner_uid: str, obj: Json) -> None:
        if not (failed_at := pod.failed_at):
            return
        chosen = self._chosen.pop(owner_uid, [])
        near = [each for each in chosen if abs(blame_order(each)[0] - failed_at) <= _AT_ONCE]
        is_known = any((each.uid, each.failed_at) == (pod.uid, failed_at) for each in near)
        if not is_known and sum(blame_order(each) < blame_order(pod) for each in near) < _FIRST_FEW:
            chosen = [*chosen[-KEPT_PER_JOB:], pod]
            with contextlib.suppress(queue.Full):  # Its job's page then says that the log was missed.
                self._wanted.put_nowait(
                    (-failed_at.timestamp(), next(self._order), pod, owner_uid, crash_of(obj))
                )
        self._chosen[owner_uid] = chosen
        if len(self._chosen) > _REMEMBERED_JOBS:
            self._chosen.popitem(last=False)

    def _read(self) -> None:
        while (pod := (wanted := self._wanted.get())[2]) and not self._stopping.is_set():
            try:
                self._save(pod, *wanted[3:])
            except Exception:
                log.exception("Could not save the log of %s", pod.uid)
            if self._wanted.empty():
                connection.close()
        connection.close()

    def _fetch(self, pod: PodFacts, query: Query) -> str:
        if pod.deleted_at:  # Another pod may have its name by now.
            raise ClusterError(404, "")
        for pause in _RETRY_SECONDS:
            try:
                return self._client.log_end(pod.namespace, pod.name, query, KEPT_BYTES)
            except ClusterError as error:
                is_passing = error.status == 429 or error.outcome_unknown
                # Others may be waiting whose nodes do answer.
                if not is_passing or self._wanted.qsize() > _READERS or self._stopping.wait(pause):
                    raise
        return self._client.log_end(pod.namespace, pod.name, query, KEPT_BYTES)

    def _save(self, pod: PodFacts, owner_uid: str, crash: Crash | None) -> None:
        if pod.failed_at in LogTail.objects.filter(pod_uid=pod.uid, missed="").values_list(
            "failed_at", flat=True
        ):
            return
        container, printed, missed = crash.container if crash else pod.container, "", ""
        query = {"container": container, "previous": "true" if crash and crash.restarted else ""}
        try:
            printed = self._fetch(pod, {**query, "tailLines": LINES, "limitBytes": WHOLE_BYTES})
        except ClusterError as error:
            if LogTail.objects.filter(pod_uid=pod.uid, missed="").exists():
                return  # That of its previous crash is better than none.
            missed = "the pod was already gone." if error.status == 404 else sentence(error.message)
        fields = {
            "cluster_id": self._cluster_id,
            "owner_uid": owner_uid,
            "container": container,
            "failed_at": pod.failed_at,
        }
        LogTail.objects.update_or_create(
            pod_uid=pod.uid, defaults=fields | {"text": plain(printed).replace("\0", ""), "missed": missed}
        )
        older = LogTail.objects.filter(owner_uid=owner_uid).order_by("-failed_at", "-id")[KEPT_PER_JOB:]
        spare = LogTail.objects.filter(id__in=list(older.values_list("id", flat=True)))
        # The cause is the oldest of its burst.
        spare.filter(failed_at__lt=blame_order(pod)[0] - BURST).delete()
        hints.announce(map(hints.job, Pod.objects.filter(uid=pod.uid).values_list("job_uid", flat=True)))
