"""The one thread that writes a cluster's rows. It takes what has piled up, so batches grow with load."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import connection

from jobs import database, metrics
from jobs.mirror.sources import JobUpdate, RowUpdate, Update
from jobs.mirror.store import AWAY, BATCH_SIZE, Complete, Report, Store

log = logging.getLogger(__name__)

_WORTH_A_BATCH = 20
_LONGEST_GATHERING_SECONDS = 0.015

Work = Update | Complete | Report


class Writer(threading.Thread):
    def __init__(self, store: Store, cluster_name: str) -> None:
        super().__init__(name="mirror writer", daemon=True)
        self._store = store
        self._lag, self._written = metrics.LAG.labels(cluster_name), metrics.WRITTEN.labels(cluster_name)
        self._queue: queue.SimpleQueue[tuple[float, Work | None]] = queue.SimpleQueue()
        self._room, self._taken = threading.Semaphore(2 * BATCH_SIZE), 0
        store.before_saving = self._make_room
        self._stopping = threading.Event()

    def put(self, work: Work) -> None:
        """Blocks while the writer is behind, which bounds memory."""
        stamped = time.monotonic(), work
        while not self._stopping.is_set():
            if self._room.acquire(timeout=0.5):
                return self._queue.put(stamped)
        return None

    def stop(self) -> None:
        """What is still queued is dropped: the next start lists everything again."""
        self._stopping.set()
        self._queue.put((0, None))
        self.join(3)  # It may be waiting on a database that does not answer.

    def run(self) -> None:
        if database.is_shared():
            self._until_written(self._store.recount_groups)
        while not self._stopping.is_set():
            if self._store.is_behind and self._queue.empty():
                self._until_written(self._store.count_older_jobs)
                self._stopping.wait(0.05)  # Leaves the database to others for a moment.
                continue
            if self._queue.empty():
                database.release()
            received_at, first = self._queue.get()
            backlog, began = [first], time.monotonic()
            while len(backlog) < BATCH_SIZE and not self._queue.empty():
                backlog.append(self._queue.get()[1])
            self._taken = len(backlog)
            for step in self._steps(backlog):
                self._until_written(step)
            self._make_room()
            self._lag.observe(time.monotonic() - received_at)
            self._written.inc(len(backlog))
            if self._queue.qsize() < _WORTH_A_BATCH:
                # A batch of one costs nearly as much as one of ten, so what follows gathers for a moment.
                self._stopping.wait(min(2 * (time.monotonic() - began), _LONGEST_GATHERING_SECONDS))
        connection.close()

    def _make_room(self) -> None:
        """As late as this, so that the watches read while the database works and the interpreter is free."""
        if self._taken:
            self._room.release(self._taken)
        self._taken = 0

    def _steps(self, backlog: list[Work | None]) -> list[Callable[[], None]]:
        steps: list[Callable[[], None]] = []
        for _, run in itertools.groupby(backlog, lambda work: isinstance(work, RowUpdate | JobUpdate)):
            updates: list[Update] = []
            for work in run:
                if isinstance(work, Complete):
                    steps.append(partial(self._store.complete, work))
                elif isinstance(work, Report):
                    steps.append(partial(self._store.report, work))
                elif work:
                    updates.append(work)
            if updates:
                steps.append(partial(self._store.update, updates))
        return steps

    def _until_written(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                if connection.connection is None:
                    database.prepare_to_write_much()
                return step()
            except AWAY as error:
                log.warning("The database refused a write, which will be tried again: %s", error)
                connection.close()
                self._stopping.wait(1)
            except Exception:
                return log.exception("A write of the mirror failed")
        return None
