"""One batch of updates: read what it touches, apply it in memory in order, write it in one transaction."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import orjson
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from jobs import hints
from jobs.kinds.pods import PodFacts
from jobs.kinds.registry import JOB_KINDS
from jobs.mirror import rows
from jobs.mirror.history import History
from jobs.mirror.ledger import JobFacts, Ledger
from jobs.mirror.sources import ENTRIES, PODS, JobUpdate, RowUpdate, Update
from jobs.models import Job, JobPart, Lease, Manifest, Pod, QueueEntry, Tally, WarningEvent
from jobs.models.base import Mirrored
from jobs.queues.facts import EntryFacts
from jobs.state import Fate, Surroundings

_BELONG_TO_JOBS = (JobPart, Pod, QueueEntry)


class Batch:
    def __init__(self, cluster_id: int, surroundings: Surroundings, fresh_kinds: Collection[str]) -> None:
        self._cluster_id = cluster_id
        self._surroundings = surroundings
        self._fresh_kinds = fresh_kinds
        self._now = timezone.now()
        self._ledgers: dict[str, Ledger] = defaultdict(Ledger)
        self._rows: dict[type[Mirrored], dict[str, dict[str, Any]]] = defaultdict(dict)
        self._topics: set[str] = set()

    def apply(self, updates: Sequence[Update]) -> set[str]:
        """Returns the topics to announce."""
        with transaction.atomic():
            Lease.fence()
            updates = self._attach(updates)
            self._load({u.uid if isinstance(u, JobUpdate) else u.job_uid for u in updates} - {""})
            for update in updates:
                if isinstance(update, JobUpdate):
                    self._apply_job(update)
                else:
                    self._apply_row(update)
            self._save()
            self._file_warnings()
        return self._topics

    def _in_cluster(self, model: type[Mirrored], **filters: Any) -> Any:
        return model._default_manager.filter(cluster=self._cluster_id, **filters)

    def _attach(self, updates: Sequence[Update]) -> list[Update]:
        """Points each pod and part at the job at the top of its chain of owners."""
        owned = [u for u in updates if isinstance(u, RowUpdate) and u.table.model in _BELONG_TO_JOBS]
        parents = self._parents(owned)

        def top(uid: str) -> str:
            for _ in range(8):  # Owner references can form a loop.
                uid = parents.get(uid, uid)
            return uid

        # Its pods may have come first, and been filed under the part itself.
        parts = [u.facts.uid for u in owned if u.table.model is JobPart]
        for model in (JobPart, Pod) if parts else ():
            for uid in set(self._in_cluster(model, job_uid__in=parts).values_list("job_uid", flat=True)):
                self._in_cluster(model, job_uid=uid).update(job_uid=top(uid))
        attached: list[Update] = []
        for update in updates:
            if isinstance(update, RowUpdate) and update.table.model in _BELONG_TO_JOBS:
                job_uid = top(update.job_uid or parents.get(update.facts.uid, ""))
                if not job_uid and update.table is PODS:
                    continue  # A bare pod, which was never a job's.
                update = replace(update, job_uid=job_uid)
            attached.append(update)
        return attached

    def _parents(self, owned: list[RowUpdate]) -> dict[str, str]:
        """The job of each part that is named as an owner, and of each row that has lost its owner."""
        parents: dict[str, str] = {}
        for model in _BELONG_TO_JOBS:
            uids = {u.facts.uid for u in owned if u.table.model is model and not u.job_uid}
            if model is JobPart:
                uids |= {u.job_uid for u in owned if u.table.kind != ENTRIES.kind}
            if uids:
                parents.update(self._in_cluster(model, uid__in=uids).values_list("uid", "job_uid"))
        return parents | {u.facts.uid: u.job_uid for u in owned if u.job_uid}

    def _load(self, uids: set[str]) -> None:
        if not uids:
            return
        jobs = self._in_cluster(Job, uid__in=uids)
        for facts, (row_id, source, body) in rows.load(jobs, JobFacts, "id", "source", "manifest__body"):
            self._ledgers[facts.uid] = Ledger(
                kind=JOB_KINDS[source],
                manifest=orjson.loads(body),
                fate=facts.fate,
                row_id=row_id,
                stored=facts,
                stored_manifest=body,
                facts=facts,
            )
        telling = self._in_cluster(Pod, job_uid__in=uids).filter(
            Q(deleted_at=None) | Q(failed_at__isnull=False)
        )
        for pod, (job_uid,) in rows.load(telling, PodFacts, "job_uid"):
            self._ledgers[job_uid].pods[pod.uid] = pod
        for entry, (job_uid,) in rows.load(
            self._in_cluster(QueueEntry, job_uid__in=uids), EntryFacts, "job_uid"
        ):
            self._ledgers[job_uid].entries[entry.uid] = entry

    def _apply_job(self, update: JobUpdate) -> None:
        ledger = self._ledgers[update.uid]
        if update.manifest is not None:
            ledger.receive(update.kind, update.manifest)
        if update.fate and not (update.fate is Fate.VANISHED and ledger.fate is Fate.DELETED):
            ledger.fate = update.fate
        ledger.last_seen = update.last_seen
        self._settle(update.uid)

    def _apply_row(self, update: RowUpdate) -> None:
        table, facts = update.table, update.facts
        if update.job_uid:
            ledger = self._ledgers[update.job_uid]
            if isinstance(facts, PodFacts):
                facts = ledger.receive_pod(facts)
            elif isinstance(facts, EntryFacts):
                ledger.entries[facts.uid] = facts
            self._settle(update.job_uid)
        link = {"job_uid": update.job_uid} if table.model in _BELONG_TO_JOBS else {}
        self._rows[table.model][facts.uid] = {**vars(facts), **link, "source": table.kind.key}
        if table.topic:
            self._topics.add(table.topic)

    def _settle(self, uid: str) -> None:
        ledger = self._ledgers[uid]
        # After a restart, new pods beside an old copy of their job would make up a transition.
        if ledger.kind and (ledger.kind.key in self._fresh_kinds or ledger.fate is not Fate.PRESENT):
            ledger.settle(self._surroundings, self._now)
        self._topics.add(hints.job(uid))

    def _save(self) -> None:
        for model, by_uid in self._rows.items():
            rows.save(model, self._cluster_id, list(by_uid.values()))
        ledgers = [ledger for ledger in self._ledgers.values() if ledger.facts]
        history = History(self._cluster_id, ledgers, self._now)
        changed = [ledger for ledger in ledgers if ledger.facts != ledger.stored]
        job_rows = [{**vars(each.facts), "source": each.kind.key} for each in changed if each.kind]
        for ledger, row_id in zip(changed, rows.save(Job, self._cluster_id, job_rows), strict=True):
            ledger.row_id = row_id
            self._topics.add(hints.JOBS)
        if any(row["schedule_uid"] for row in job_rows):
            self._topics.add(hints.SCHEDULES)
        self._tally(changed)
        manifests = [
            Manifest(job_id=ledger.row_id, body=body)
            for ledger in ledgers
            if (body := orjson.dumps(ledger.manifest).decode()) != ledger.stored_manifest
        ]
        Manifest.objects.bulk_create(
            manifests, update_conflicts=True, unique_fields=["job"], update_fields=["body"]
        )
        history.save()

    def _file_warnings(self) -> None:
        """Tells their jobs' pages. One that has expired with no job is about something else, and goes."""
        if not (warnings := self._rows.get(WarningEvent)):
            return
        subjects = {row["subject_uid"] for row in warnings.values()}
        jobs = dict(self._in_cluster(Job, uid__in=subjects).values_list("uid", "uid"))
        for model in _BELONG_TO_JOBS:
            jobs.update(self._in_cluster(model, uid__in=subjects).values_list("uid", "job_uid"))
        self._topics.update(map(hints.job, jobs.values()))
        strays = [
            uid for uid, row in warnings.items() if row["deleted_at"] and row["subject_uid"] not in jobs
        ]
        self._in_cluster(WarningEvent, uid__in=strays).delete()

    def _tally(self, changed: list[Ledger]) -> None:
        group_of = attrgetter(*Tally.BY)
        moves = Counter(group_of(ledger.facts) for ledger in changed)
        moves.subtract(group_of(ledger.stored) for ledger in changed if ledger.stored)
        for values, difference in moves.items():
            group = dict(zip(Tally.BY, values, strict=True), cluster_id=self._cluster_id)
            if difference and not Tally.objects.filter(**group).update(jobs=F("jobs") + difference):
                Tally.objects.create(**group, jobs=difference)
