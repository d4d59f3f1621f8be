"""The one thread that writes a cluster's rows. It takes what has piled up, so batches grow with load."""

import contextlib
import itertools
import logging
import queue
import threading
from collections.abc import Callable
from functools import partial

from django.db import OperationalError, connection

from jobs.mirror.sources import JobUpdate, RowUpdate, Update
from jobs.mirror.store import BATCH_SIZE, Complete, Report, Store

log = logging.getLogger(__name__)

Work = Update | Complete | Report


class Writer(threading.Thread):
    def __init__(self, store: Store) -> None:
        super().__init__(name="mirror writer", daemon=True)
        self._store = store
        self._queue: queue.Queue[Work | None] = queue.Queue(2 * BATCH_SIZE)
        self._stopping = threading.Event()

    def put(self, work: Work) -> None:
        """Blocks while the writer is behind, which bounds memory."""
        while not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                return self._queue.put(work, timeout=0.5)
        return None

    def stop(self) -> None:
        """What is still queued is dropped: the next start lists everything again."""
        self._stopping.set()
        with contextlib.suppress(queue.Full):
            self._queue.put_nowait(None)
        self.join()

    def run(self) -> None:
        while not self._stopping.is_set():
            if self._store.is_behind and self._queue.empty():
                self._until_written(self._store.count_older_jobs)
                self._stopping.wait(0.05)  # Leaves the database to others for a moment.
                continue
            backlog = [self._queue.get()]
            while len(backlog) < BATCH_SIZE and not self._queue.empty():
                backlog.append(self._queue.get())
            for step in self._steps(backlog):
                self._until_written(step)
        connection.close()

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
                return step()
            except OperationalError as error:
                log.warning("The database refused a write, which will be tried again: %s", error)
                connection.close()
                self._stopping.wait(1)
            except Exception:
                return log.exception("A write of the mirror failed")
        return None
