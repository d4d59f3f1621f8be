import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import OperationalError, connection

from jobs import database
from jobs.cluster.connection import connections
from jobs.controllers import limits, resumes, retention, slots
from jobs.controllers.cron import CronController
from jobs.models import Lease
from jobs.notifications import outbox
from jobs.notifications.collector import Collector
from jobs.notifications.sender import Sender

log = logging.getLogger(__name__)

_STOP_SECONDS = 4


class Controllers:
    """Runs each controller in a thread of its own, for as long as the `with` block lasts.

    Those that speak to a cluster have a thread for each, so one that hangs holds up no other.
    """

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._crons: dict[int, CronController] = {}
        self._sender = Sender()

    def __enter__(self) -> None:
        self._follow_clusters()
        self._start(
            {
                self._follow_clusters: 0.5,
                slots.note_gaps: 5,
                retention.prune: 5,
                Collector(): 1,
                self._sender: 1,
                outbox.prune: 60,
            }
        )

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for cron in self._crons.values():
            cron.close()
        self._sender.close()

    def _follow_clusters(self) -> None:
        for cluster_id in set(connections) - set(self._crons):
            cron = self._crons[cluster_id] = CronController(cluster_id)
            self._start({cron: 0.5})
            if not settings.READ_ONLY:
                self._start({partial(resumes.release_ready, cluster_id): 0.5, limits.Limits(cluster_id): 0.5})

    def _start(self, periods: dict[Callable[[], None], float]) -> None:
        for each in periods.items():
            thread = threading.Thread(target=self._run, args=each, daemon=True)
            thread.start()
            self._threads.append(thread)

    def _run(self, controller: Callable[[], None], period: float) -> None:
        # In step with the wall clock, since a slot is always a whole second.
        while not self._stopping.wait(period - time.time() % period + 0.002):
            try:
                if Lease.may_act():
                    controller()
            except OperationalError as error:
                log.warning("A controller cannot use the database: %s", error)
                connection.close()
            except Exception:
                log.exception("A controller failed, and will run again")
                connection.close()
            database.release()
        connection.close()
