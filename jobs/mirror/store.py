"""The mirror's side of the database, for one cluster. One thread uses it."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from jobs import database, hints
from jobs.kinds.facts import ACTIVE
from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.kinds.registry import JOB_KINDS
from jobs.kinds.runtimes import RuntimeName
from jobs.mirror import rows
from jobs.mirror.batch import Batch
from jobs.mirror.sources import PARTS, POLLED, TABLES, JobUpdate, RowUpdate, Update
from jobs.models import Cohort, Job, KindStatus, Lease, PriorityClass, Profile, Runtime, SyncState
from jobs.queues import kueue
from jobs.state import Fate, Surroundings

log = logging.getLogger(__name__)

AWAY = (OperationalError, InterfaceError, InternalError)  # The fault is the database's, not the object's.
BATCH_SIZE = 250  # Short transactions leave room for sign-ins and actions to write.


@dataclass(frozen=True, slots=True)
class Complete:
    """A whole list of a kind has been sent; what is not in `uids` has gone."""

    key: str
    uids: frozenset[str]
    namespace: str = ""  # If the list was of only one.
    last_seen: datetime | None = None  # When the kind was heard from before.
    outside: tuple[str, ...] = ()  # If it stands for all but these, which alone are watched.


@dataclass(frozen=True, slots=True)
class Report:
    key: str
    state: SyncState
    version: str = ""
    message: str = ""


class Store:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._fresh_kinds: set[str] = set()
        self._reports: dict[str, Report] = {}
        self._surroundings = self._read_surroundings()
        self._counted_up_to, self.is_behind = 0, True
        self.before_saving: Callable[[], None] = lambda: None

    def update(self, updates: Sequence[Update]) -> None:
        """Raises one of AWAY while the database is."""
        self._fresh_kinds.update(u.kind.key for u in updates if isinstance(u, JobUpdate) and u.fate)
        for start in range(0, len(updates), BATCH_SIZE):
            self._write(updates[start : start + BATCH_SIZE])
        if any(isinstance(u, RowUpdate) and u.table.model in (PriorityClass, Runtime) for u in updates):
            self._follow_surroundings()

    def complete(self, listing: Complete) -> None:
        """A list shows a deletion only by absence."""
        key, now = listing.key, timezone.now()
        table = (TABLES | PARTS | POLLED)[key]
        listed = Q(cluster=self._cluster_id, source=key, deleted_at=None) & ~Q(namespace__in=listing.outside)
        listed &= Q(namespace=listing.namespace) if listing.namespace else Q()
        present = table.model._default_manager.filter(listed)
        gone = sorted(set(present.values_list("uid", flat=True)) - listing.uids)
        for start in range(0, len(gone), BATCH_SIZE):
            stored = rows.load(present.filter(uid__in=gone[start : start + BATCH_SIZE]), table.facts)
            self.update([RowUpdate(table, replace(facts, deleted_at=now)) for facts in stored])
        if kind := JOB_KINDS.get(key):
            vanished = set(Job.objects.filter(listed).values_list("uid", flat=True)) - listing.uids
            self.update(
                [JobUpdate(kind, uid, None, Fate.VANISHED, listing.last_seen) for uid in sorted(vanished)]
            )

    def recount_groups(self) -> None:
        """While replicas are upgraded one by one, the mirror before this one may not have kept these two."""
        with transaction.atomic(), connection.cursor() as cursor:
            Lease.fence()
            if database.is_shared():  # Against retention.
                cursor.execute("LOCK jobs_profile, jobs_cohort IN EXCLUSIVE MODE")
            for model, source, number in ((Cohort, Job, Count("id")), (Profile, Cohort, Sum("jobs"))):
                groups = source._default_manager.filter(cluster=self._cluster_id)
                counted = database.Statement.of(groups.values_list(*model.BY, "cluster").annotate(number))
                model._default_manager.filter(cluster=self._cluster_id).delete()
                into = f"{model._meta.db_table} ({', '.join(model.BY)}, cluster_id, jobs)"
                cursor.execute(f"INSERT INTO {into} {counted.sql}", counted.params)

    def count_older_jobs(self) -> None:
        """Adds to usage some of the jobs that were gone before it was kept."""
        gone = Job.objects.filter(
            cluster=self._cluster_id, counted=False, id__gt=self._counted_up_to
        ).exclude(deleted_at=None)
        found = list(gone.order_by("id").values_list("id", "source", "uid")[:BATCH_SIZE])
        self.update([JobUpdate(JOB_KINDS[source], uid, None) for _, source, uid in found])
        self._counted_up_to, self.is_behind = found[-1][0] if found else 0, bool(found)

    def report(self, report: Report) -> None:
        if self._reports.get(report.key) == report:
            return
        if report.state == SyncState.MISSING:
            self.complete(Complete(report.key, frozenset()))  # Its objects went with it.
        status, _ = KindStatus.objects.get_or_create(
            cluster_id=self._cluster_id, source=report.key, defaults={"since": timezone.now()}
        )
        if status.state != report.state:
            status.since = timezone.now()
            if report.state in (SyncState.FORBIDDEN, SyncState.FAILING):
                log.warning("Cannot mirror %s: %s", report.key, report.message)
        status.state, status.version, status.message = report.state, report.version, report.message
        with transaction.atomic():
            Lease.fence()
            status.save()
        self._reports[report.key] = report
        self._follow_surroundings()
        hints.announce([hints.CLUSTER])

    def _write(self, updates: Sequence[Update]) -> None:
        try:
            batch = Batch(self._cluster_id, self._surroundings, self._fresh_kinds)
            hints.announce(batch.apply(updates, self.before_saving))
        except AWAY:
            raise
        except Exception:
            # One object that we cannot handle must not hold back the others.
            if len(updates) == 1:
                only = updates[0]
                log.exception(
                    "Skipped the object %s", only.uid if isinstance(only, JobUpdate) else only.facts.uid
                )
                return
            self._write(updates[: len(updates) // 2])
            self._write(updates[len(updates) // 2 :])

    def _read_surroundings(self) -> Surroundings:
        classes = PriorityClass.objects.filter(cluster=self._cluster_id, deleted_at=None)
        workloads = self._reports.get(kueue.WORKLOAD.key)
        return Surroundings(
            has_queues=workloads is None or workloads.state != SyncState.MISSING,
            queue_priorities=dict(
                classes.filter(source=kueue.PRIORITY_CLASS.key).values_list("name", "value")
            ),
            pod_priorities=dict(classes.filter(source=POD_PRIORITY_CLASS.key).values_list("name", "value")),
            runtimes={
                RuntimeName(each.namespace, each.name): each.spec
                for each in Runtime.objects.filter(cluster=self._cluster_id, deleted_at=None)
            },
        )

    def _follow_surroundings(self) -> None:
        before, self._surroundings = self._surroundings, self._read_surroundings()
        if before != self._surroundings:
            self.update(list(self._active_jobs()))

    def _active_jobs(self) -> Iterable[JobUpdate]:
        jobs = Job.objects.filter(cluster=self._cluster_id, source__in=self._fresh_kinds, state__in=ACTIVE)
        return (JobUpdate(JOB_KINDS[source], uid, None) for source, uid in jobs.values_list("source", "uid"))
