import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import OperationalError, connection

from jobs import database, hints
from jobs.cluster.connection import connections
from jobs.controllers import limits, resumes, retention, slots
from jobs.controllers.agenda import TICK_SECONDS, Agenda, Item
from jobs.controllers.cron import CronController
from jobs.models import Lease
from jobs.notifications import outbox
from jobs.notifications.collector import Collector
from jobs.notifications.sender import Sender

log = logging.getLogger(__name__)

_STOP_SECONDS = 4
_LONGEST_REST_SECONDS = 30


@dataclass(frozen=True)
class _Duty:
    """Each period, it runs if it is wanted, if one of its topics has changed, or if it has rested long."""

    run: Callable[[], None]
    period: float
    is_wanted: Callable[[], bool] = lambda: True
    topics: tuple[str, ...] = ()

    def is_due(self, ran_at: float) -> bool:
        has_rested = time.monotonic() - ran_at > _LONGEST_REST_SECONDS
        return has_rested or hints.announced_since(ran_at, self.topics) or self.is_wanted()


class Controllers:
    """Runs each controller in a thread of its own, for as long as the `with` block lasts.

    Those that speak to a cluster have a thread for each, so one that hangs holds up no other.
    """

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._crons: dict[int, CronController] = {}
        self._sender = Sender()
        self._agenda = Agenda()

    def __enter__(self) -> None:
        self._follow_clusters()
        collector = Collector()
        self._start(
            _Duty(self._follow_clusters, TICK_SECONDS),
            _Duty(slots.note_gaps, 5, slots.has_schedules),
            _Duty(database.checkpoint, TICK_SECONDS, lambda: False, (hints.JOBS, hints.LINES)),
            _Duty(retention.prune, 5),
            _Duty(retention.drop_empty_groups, 600),
            _Duty(collector, 1, collector.is_waiting, (hints.JOBS, hints.SCHEDULES, hints.CLUSTER)),
            _Duty(self._sender, 1, partial(self._agenda.has, Item.MESSAGE)),
            _Duty(outbox.prune, 60),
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
            self._start_for(cluster_id, cron)

    def _start_for(self, cluster_id: int, cron: CronController) -> None:
        has, topics = self._agenda.has, (hints.SCHEDULES, hints.CLUSTER)
        self._start(_Duty(cron, TICK_SECONDS, lambda: cron.is_waiting() or has(Item.CRON), topics))
        if not settings.READ_ONLY:
            self._start(
                _Duty(resumes.Resumes(cluster_id), TICK_SECONDS, partial(has, Item.RESUME)),
                _Duty(limits.Limits(cluster_id), TICK_SECONDS, partial(has, Item.LIMIT)),
            )

    def _start(self, *duties: _Duty) -> None:
        for duty in duties:
            thread = threading.Thread(target=self._run, args=[duty], daemon=True)
            thread.start()
            self._threads.append(thread)

    def _run(self, duty: _Duty) -> None:
        ran_at = float("-inf")
        # In step with the wall clock, since a slot is always a whole second.
        while not self._stopping.wait(duty.period - time.time() % duty.period + 0.002):
            try:
                if Lease.may_act() and duty.is_due(ran_at):
                    began, ran_at = time.monotonic(), float("-inf")  # One that fails is due again.
                    duty.run()
                    ran_at = began
            except OperationalError as error:
                log.warning("A controller cannot use the database: %s", error)
                connection.close()
            except Exception:
                log.exception("A controller failed, and will run again")
                connection.close()
            database.release()
        connection.close()
