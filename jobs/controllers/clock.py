import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from jobs.controllers import limits, resumes, retention, slots
from jobs.controllers.cron import CronController
from jobs.notifications import outbox
from jobs.notifications.collector import Collector
from jobs.notifications.sender import Sender

log = logging.getLogger(__name__)


class Controllers:
    """Runs each controller in a thread of its own, for as long as the `with` block lasts."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._cron = CronController()
        self._sender = Sender()
        periods: dict[Callable[[], None], float] = {
            resumes.release_ready: 0.5,
            limits.Limits(): 0.5,
            self._cron: 0.5,
            slots.note_gaps: 5,
            retention.prune: 5,
            Collector(): 1,
            self._sender: 1,
            outbox.prune: 60,
        }
        self._threads = [
            threading.Thread(target=self._run, args=each, daemon=True) for each in periods.items()
        ]

    def __enter__(self) -> None:
        for thread in self._threads:
            thread.start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(5)
        self._cron.close()
        self._sender.close()

    def _run(self, controller: Callable[[], None], period: float) -> None:
        # In step with the wall clock, since a slot is always a whole second.
        while not self._stopping.wait(period - time.time() % period + 0.002):
            try:
                controller()
            except Exception:
                log.exception("A controller failed, and will run again")
                connection.close()
        connection.close()
