"""One batch of updates: read what it touches, apply it in memory in order, write it in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone

from jobs import hints, statements
from jobs.kinds.facts import Facts
from jobs.kinds.pods import PodFacts
from jobs.kinds.registry import JOB_KINDS
from jobs.mirror import rows
from jobs.mirror.history import History
from jobs.mirror.ledger import JobFacts, Ledger
from jobs.mirror.sources import ENTRIES, PODS, JobUpdate, RowUpdate, Update
from jobs.models import Job, JobPart, Lease, Manifest, Pod, QueueEntry, WarningEvent
from jobs.models.base import Mirrored
from jobs.models.tallies import recount
from jobs.queues.facts import EntryFacts
from jobs.state import Fate, Surroundings
from jobs.statements import Names, Select

_BELONG_TO_JOBS = (JobPart, Pod, QueueEntry)
_TELLING = "deleted_at IS NULL OR failed_at IS NOT NULL"  # The pods that bear on their job's state.


class Batch:
    def __init__(self, cluster_id: int, surroundings: Surroundings, fresh_kinds: Collection[str]) -> None:
        self._cluster_id = cluster_id
        self._surroundings = surroundings
        self._fresh_kinds = fresh_kinds
        self._now = timezone.now()
        self._ledgers: dict[str, Ledger] = defaultdict(Ledger)
        self._rows: dict[type[Mirrored], dict[str, dict[str, Any]]] = defaultdict(dict)
        self._stored: dict[tuple[type[Mirrored], str], tuple[Facts, Sequence[str]]] = {}
        self._topics: set[str] = set()

    def apply(self, updates: Sequence[Update], before_saving: Callable[[], None]) -> set[str]:
        """Returns the topics to announce."""
        # Not in a pipeline: frozen within one, it would never time out, and would hold a takeover off.
        with transaction.atomic():
            Lease.fence()
            updates = self._attach(updates)
            self._load({u.uid if isinstance(u, JobUpdate) else u.job_uid for u in updates} - {""})
            for update in updates:
                if isinstance(update, JobUpdate):
                    self._apply_job(update)
                else:
                    self._apply_row(update)
            self._save(before_saving)
            self._file_warnings()
        return self._topics

    def _in_cluster(self, model: type[Mirrored], **filters: Any) -> Any:
        return model._default_manager.filter(cluster=self._cluster_id, **filters)

    def _select(self, model: type[Mirrored], names: Names, **among: Collection[str]) -> Select:
        return Select(model, names, {**among, "cluster": [self._cluster_id]})

    def _pairs(self, model: type[Mirrored], value: str, uids: Collection[str]) -> dict[str, Any]:
        """One column, by UID."""
        (found,) = statements.read(self._select(model, ("uid", value), uid=uids))
        return {row[0]: row[1] for row in found}

    def _attach(self, updates: Sequence[Update]) -> list[Update]:
        """Points each pod and part at the job at the top of its chain of owners."""
        owned = [u for u in updates if isinstance(u, RowUpdate) and u.table.model in _BELONG_TO_JOBS]
        parents = self._parents(owned)

        def top(uid: str) -> str:
            for _ in range(8):  # Owner references can form a loop.
                if uid not in parents:
                    break
                uid = parents[uid]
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
                if job_uid != update.job_uid:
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
                parents |= self._pairs(model, "job_uid", uids)
        return parents | {u.facts.uid: u.job_uid for u in owned if u.job_uid}

    def _load(self, uids: set[str]) -> None:
        if not uids:
            return
        link = ("job_uid", "source")
        jobs, pods, entries = statements.read(
            self._select(Job, (*rows.names(JobFacts), "id", "source", "manifest__body"), uid=uids),
            self._select(Pod, (*rows.names(PodFacts), *link), job_uid=uids)._replace(condition=_TELLING),
            self._select(QueueEntry, (*rows.names(EntryFacts), *link), job_uid=uids),
        )
        for facts, (row_id, source, body) in rows.as_facts(JobFacts, jobs):
            manifest = orjson.loads(body)
            self._ledgers[facts.uid] = Ledger(
                kind=JOB_KINDS[source],
                manifest=manifest,
                measured=manifest if facts.counted else None,
                fate=facts.fate,
                row_id=row_id,
                stored=facts,
                stored_manifest=body,
                facts=facts,
            )
        for pod, linked in rows.as_facts(PodFacts, pods):
            self._ledgers[linked[0]].pods[pod.uid] = pod
            self._stored[Pod, pod.uid] = pod, linked
        for entry, linked in rows.as_facts(EntryFacts, entries):
            self._ledgers[linked[0]].entries[entry.uid] = entry
            self._stored[QueueEntry, entry.uid] = entry, linked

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

    def _save(self, before_saving: Callable[[], None]) -> None:
        ledgers = [ledger for ledger in self._ledgers.values() if ledger.facts]
        history = History(self._cluster_id, ledgers, self._now)
        before_saving()
        for model, by_uid in self._rows.items():
            rows.save(
                model, self._cluster_id, ((row, self._as_stored(model, uid)) for uid, row in by_uid.items())
            )
        if changed := [ledger for ledger in ledgers if ledger.facts != ledger.stored]:
            self._save_jobs(changed)
            stored = filter(None, (each.stored for each in changed))
            recount(self._cluster_id, added=(each.facts for each in changed), removed=stored)
        manifests = [
            (ledger.row_id, body)
            for ledger in ledgers
            if ledger.has_new_manifest
            and (body := orjson.dumps(ledger.manifest).decode()) != ledger.stored_manifest
        ]
        statements.insert(Manifest, ("job", "body"), manifests, unique=("job",), replacing=("body",))
        history.save()

    def _as_stored(self, model: type[Mirrored], uid: str) -> rows.Values | None:
        if (model, uid) not in self._stored:
            return None
        facts, (job_uid, source) = self._stored[model, uid]
        return {**vars(facts), "job_uid": job_uid, "source": source}

    def _save_jobs(self, changed: list[Ledger]) -> None:
        pairs = [
            (vars(each.facts) | source, vars(each.stored) | source if each.stored else None)
            for each in changed
            if each.kind and (source := {"source": each.kind.key})
        ]
        rows.save(Job, self._cluster_id, pairs)
        if new := [row["uid"] for row, stored in pairs if not stored]:
            for uid, row_id in self._pairs(Job, "id", new).items():
                self._ledgers[uid].row_id = row_id
        self._topics.add(hints.JOBS)
        if any(row["schedule_uid"] for row, _ in pairs):
            self._topics.add(hints.SCHEDULES)

    def _file_warnings(self) -> None:
        """Tells their jobs' pages. One that has expired with no job is about something else, and goes."""
        if not (warnings := self._rows.get(WarningEvent)):
            return
        subjects = {row["subject_uid"] for row in warnings.values()}
        jobs = self._pairs(Job, "uid", subjects)
        for model in _BELONG_TO_JOBS:
            jobs |= self._pairs(model, "job_uid", subjects)
        self._topics.update(map(hints.job, jobs.values()))
        strays = [
            uid for uid, row in warnings.items() if row["deleted_at"] and row["subject_uid"] not in jobs
        ]
        if strays:
            self._in_cluster(WarningEvent, uid__in=strays).delete()
