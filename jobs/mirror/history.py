"""Writes the transitions of a batch's jobs, and the usage that follows from them."""

from dataclasses import replace
from datetime import datetime
from operator import attrgetter

from jobs.history.life import Step, life_of
from jobs.mirror.ledger import Ledger
from jobs.mirror.usage import UsageChanges
from jobs.models import Transition, UsageGroup

_bears_on_usage = attrgetter(*UsageGroup.BY, "created_at", "started_at", "failed_node", "counted")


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
        earlier = Transition.steps([each.row_id for each in self._ledgers if each.row_id])
        for ledger in self._ledgers:
            steps = earlier.get(ledger.row_id or 0, [])
            if ledger.stored and ledger.stored.counted:
                self._usage.add(ledger.stored, life_of(ledger.stored, steps, now), -1)
            if ledger.amended and steps:
                steps[-1] = steps[-1]._replace(reason=ledger.amended.reason)
            steps += [Step(f.state, f.reason, f.state_since, f.gpus, f.cpus) for f in ledger.transitions]
            if facts := ledger.facts:
                life = life_of(facts, steps, now)
                ledger.facts = replace(facts, preemptions=life.preemptions)
                self._usage.add(facts, life)

    def save(self) -> None:
        for ledger in self._ledgers:
            if facts := ledger.amended:
                latest = Transition.objects.filter(job=ledger.row_id).order_by("-id").values("id")[:1]
                Transition.objects.filter(id__in=latest).update(reason=facts.reason, message=facts.message)
        Transition.objects.bulk_create(
            Transition(
                job_id=ledger.row_id,
                state=facts.state,
                reason=facts.reason,
                message=facts.message,
                gpus=facts.gpus,
                cpus=facts.cpus,
                at=facts.state_since,
                seen_at=self._now,
            )
            for ledger in self._ledgers
            for facts in ledger.transitions
        )
        self._usage.save()


def _has_news(ledger: Ledger) -> bool:
    if ledger.transitions or ledger.amended:
        return True
    return _bears_on_usage(ledger.facts) != _bears_on_usage(ledger.stored)
