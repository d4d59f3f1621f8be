"""Finds the Crons that need something, and works on several at once."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from django.conf import settings
from django.db import connection as database
from django.db.models import QuerySet
from django.utils import timezone

from jobs import hints
from jobs.cluster import ClusterError, crons
from jobs.cluster.connection import Connection, connections
from jobs.controllers.cron.reconcile import Reconciler
from jobs.database import release
from jobs.kinds.facts import EPOCH
from jobs.models import Cluster, KindStatus, Lease, Schedule, SyncState, Transition
from jobs.schedules.crd import Runner
from jobs.schedules.kinds import CRON

log = logging.getLogger(__name__)

RECHECK_SECONDS = 5
RETRY_SECONDS = 2
_AT_ONCE = 4


class CronController:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._checked_at = float("-inf")
        self._seen_transition: int | None = None  # None while we are not in charge.
        self._untidy: set[str] = set()  # By UID, as are the three below.
        self._resting: dict[str, float] = {}
        self._acted_on: dict[str, str] = {}  # The version that we have already written over.
        self._tidying: dict[str, Future[None]] = {}
        # Apart, so that no amount of bookkeeping holds up a run.
        self._starters = ThreadPoolExecutor(_AT_ONCE, "cron")
        self._tidiers = ThreadPoolExecutor(1, "cron status")

    def __call__(self) -> None:
        cluster = Cluster.objects.filter(id=self._cluster_id, configured=True, trouble="").first()
        if cluster and (connection := connections.get(cluster.id)):
            self._tick(cluster, connection)

    def is_waiting(self) -> bool:
        """Whether it has work even if no Cron is due and nothing changes."""
        # A tidier adds to the untidy before it is done, so they are read in this order.
        is_tidying = not all(work.done() for work in self._tidying.values())
        return is_tidying or bool(self._untidy) or time.monotonic() - self._checked_at > RECHECK_SECONDS

    def close(self) -> None:
        for pool in (self._starters, self._tidiers):
            pool.shutdown(cancel_futures=True)

    def _tick(self, cluster: Cluster, connection: Connection) -> None:
        ours, now = cluster.cron_runner == Runner.RUNYARD, time.monotonic()
        self._resting = {uid: until for uid, until in self._resting.items() if until > now}
        due = list(self._crons().filter(due_at__lte=timezone.now()).order_by("-due_at")) if ours else []
        # Also just before acting, so that we stand down the moment another CRD takes over.
        if (due or now - self._checked_at > RECHECK_SECONDS) and not self._is_in_charge(cluster, connection):
            self._seen_transition = None
            return
        if settings.READ_ONLY:
            return
        if cluster.cron_runner != Runner.RUNYARD or not (synced := _synced_kinds(cluster)) >= {CRON.key}:
            return
        reconciler = Reconciler(cluster, connection, synced)
        ready = [each for each in due if each.uid not in self._resting and not self._awaits_mirror(each)]
        slots = [each for each in ready if each.due_at != EPOCH]
        list(self._starters.map(lambda each: self._attempt(reconciler.advance, each), slots))
        self._untidy |= {each.uid for each in ready if each.due_at == EPOCH} | self._with_changed_runs()
        self._tidying = {uid: work for uid, work in self._tidying.items() if not work.done()}
        for uid in self._untidy - self._tidying.keys() - self._resting.keys():
            self._untidy.discard(uid)
            self._tidying[uid] = self._tidiers.submit(self._tidy, reconciler, uid)

    def _crons(self) -> QuerySet[Schedule]:
        return Schedule.objects.filter(cluster=self._cluster_id, source=CRON.key, deleted_at=None)

    def _is_in_charge(self, cluster: Cluster, connection: Connection) -> bool:
        self._checked_at = time.monotonic()
        try:
            runner = crons.runner(connection.client)
        except ClusterError:
            return False  # The mirror reports a cluster that does not answer.
        if runner != cluster.cron_runner:
            cluster.cron_runner = runner
            cluster.save(update_fields=["cron_runner"])
            hints.announce([hints.SCHEDULES])
        return runner is Runner.RUNYARD

    def _awaits_mirror(self, schedule: Schedule) -> bool:
        return self._acted_on.get(schedule.uid) == schedule.version

    def _with_changed_runs(self) -> set[str]:
        """Since the last call. On taking charge, that may be any of them."""
        seen = self._seen_transition
        # Of its own cluster: only one writer's ids commit in order.
        unseen = Transition.objects.filter(job__cluster=self._cluster_id, id__gt=seen or 0)
        newest = unseen.order_by("-id").values_list("id", flat=True).first()
        if seen is None:
            changed = set(self._crons().values_list("uid", flat=True))
        elif newest:
            changed = set(unseen.exclude(job__schedule_uid="").values_list("job__schedule_uid", flat=True))
        else:
            return set()
        self._seen_transition = newest or 0
        return changed

    def _tidy(self, reconciler: Reconciler, uid: str) -> None:
        try:
            schedule = self._crons().filter(uid=uid).first()
        except Exception as error:
            self._postpone(uid, uid, error)
            return
        if schedule and not self._awaits_mirror(schedule):
            self._attempt(reconciler.tidy, schedule)
        if schedule and self._awaits_mirror(schedule):
            self._untidy.add(uid)  # The version just written may call for more.
        release()

    def _attempt(self, work: Callable[[Schedule], bool], schedule: Schedule) -> None:
        try:
            if Lease.may_act() and work(schedule):
                self._acted_on[schedule.uid] = schedule.version
        except Exception as error:
            self._postpone(schedule.uid, str(schedule), error)
        release()

    def _postpone(self, uid: str, name: str, error: Exception) -> None:
        self._untidy.add(uid)
        if isinstance(error, ClusterError) and error.status in (404, 409):
            return  # The Cron has only changed, and the mirror will soon say how.
        log.warning("Cannot run the Cron %s: %s", name, error, exc_info=not isinstance(error, ClusterError))
        self._resting[uid] = time.monotonic() + RETRY_SECONDS
        database.close()  # Django would go on using a broken connection.


def _synced_kinds(cluster: Cluster) -> set[str]:
    """Those whose rows can be trusted, if only to be absent."""
    trusted = KindStatus.objects.filter(cluster=cluster, state__in=(SyncState.SYNCED, SyncState.MISSING))
    return set(trusted.values_list("source", flat=True))
