"""Writes the transitions of a batch's jobs, and the usage that follows from them."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from operator import attrgetter

from jobs import statements
from jobs.history.life import Step, life_of
from jobs.mirror.ledger import Ledger
from jobs.mirror.usage import UsageChanges
from jobs.models import Transition, UsageGroup
from jobs.statements import Select

_bears_on_usage = attrgetter(*UsageGroup.BY, "created_at", "started_at", "failed_node", "counted")
_AS_THE_JOB_HAS = ("state", "reason", "message", "gpus", "cpus")
_of_transition = attrgetter(*_AS_THE_JOB_HAS, "state_since")


class History:
    """Make it before the jobs are saved, since it counts their preemptions. Save it after."""

    def __init__(self, cluster_id: int, ledgers: list[Ledger], now: datetime) -> None:
        self._now, self._usage = now, UsageChanges(cluster_id)
        self._ledgers = [each for each in ledgers if _has_news(each)]
        for ledger in self._ledgers:
            if ledger.stored and ledger.facts and not ledger.stored.counted:
                Transition.objects.filter(job=ledger.row_id).update(
                    gpus=ledger.facts.gpus, cpus=ledger.facts.cpus
                )
        earlier = _steps([each.row_id for each in self._ledgers if each.row_id])
        for ledger in self._ledgers:
            steps = earlier.get(ledger.row_id or 0, [])
            if ledger.stored and ledger.stored.counted:
                self._usage.add(ledger.stored, life_of(ledger.stored, steps, now), -1)
            if ledger.amended and steps:
                steps[-1] = steps[-1]._replace(reason=ledger.amended.reason)
            steps += [Step(f.state, f.reason, f.state_since, f.gpus, f.cpus) for f in ledger.transitions]
            if facts := ledger.facts:
                life = life_of(facts, steps, now)
                if life.preemptions != facts.preemptions:
                    ledger.facts = replace(facts, preemptions=life.preemptions)
                self._usage.add(facts, life)

    def save(self) -> None:
        for ledger in self._ledgers:
            if facts := ledger.amended:
                latest = Transition.objects.filter(job=ledger.row_id).order_by("-id").values("id")[:1]
                Transition.objects.filter(id__in=latest).update(reason=facts.reason, message=facts.message)
        statements.insert(
            Transition,
            ("job", *_AS_THE_JOB_HAS, "at", "seen_at"),
            [
                (each.row_id, *_of_transition(facts), self._now)
                for each in self._ledgers
                for facts in each.transitions
            ],
        )
        self._usage.save()


def _steps(job_ids: list[int]) -> dict[int, list[Step]]:
    steps = defaultdict(list)
    if job_ids:
        (found,) = statements.read(Select(Transition, ("id", "job", *Step._fields), {"job": job_ids}))
        for _, job_id, *step in sorted(found):
            steps[job_id].append(Step(*step))
    return steps


def _has_news(ledger: Ledger) -> bool:
    if ledger.transitions or ledger.amended:
        return True
    return _bears_on_usage(ledger.facts) != _bears_on_usage(ledger.stored)
