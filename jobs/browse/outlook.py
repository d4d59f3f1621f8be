"""What a change of priority would do, before it is made."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from django.contrib.humanize.templatetags.humanize import ordinal

from jobs.browse.lines import holders, position_at
from jobs.browse.pools import Pool, Pools
from jobs.models import Access, Job, PriorityClass, QueueEntry
from jobs.queues import kueue
from jobs.queues.preemption import victims

OUT_OF_SIGHT = "a job that you cannot see"


@dataclass(frozen=True)
class Outlook:
    priority_class: str
    priority: int
    position: int | None = None
    may_preempt: tuple[str, ...] = ()
    may_reclaim: bool = False  # From jobs of other queues, which cannot be named beforehand.

    def __str__(self) -> str:
        place = f"{ordinal(self.position)} in line" if self.position else ""
        stopped = [*self.may_preempt, *["jobs that have borrowed from its queue"] * self.may_reclaim]
        return ", and ".join(filter(None, [place, f"may preempt {', '.join(stopped)}" if stopped else ""]))


def names_of(entries: Iterable[QueueEntry], access: Access) -> list[str]:
    uids = [entry.job_uid for entry in entries]
    names = dict(Job.objects.visible_to(access).filter(uid__in=uids).values_list("uid", "name"))
    return [names.get(uid, OUT_OF_SIGHT) for uid in uids]


def outlooks(job: Job, classes: Iterable[PriorityClass], access: Access) -> list[Outlook]:
    entry = QueueEntry.objects.filter(
        job_uid=job.uid, cluster=job.cluster_id, in_line=True, deleted_at=None
    ).first()
    pool = (
        entry
        and job.is_in_kueue
        and Pools(access).entered(entry.cluster_id, entry.system, entry.namespace, entry.queue)
    )
    if not (entry and pool):
        return [Outlook(each.name, each.value) for each in classes]
    line, queue = pool.line, pool.line.queue
    lacking = {each.resource: each.needed - each.available for each in line.shortages_of(entry)}
    held = list(holders(line)) if queue.preempts and queue.state == "Open" else []
    if awaited := kueue.flavors_awaited(entry.raw_message):
        held = [
            each for each in held if not each.flavors or awaited.intersection(chain(*each.flavors.values()))
        ]
    is_lent = all(_is_within_own_quota(line, name, entry.requests[name], awaited) for name in lacking)
    return [
        Outlook(
            each.name,
            each.value,
            position_at(line, entry, each.value),
            tuple(names_of(victims(lacking, each.value, held), access)),
            may_reclaim=queue.reclaims and bool(lacking) and is_lent,
        )
        for each in classes
    ]


def _is_within_own_quota(pool: Pool, resource: str, amount: float, awaited: set[str]) -> bool:
    offered = [each for each in pool.balances if each.resource == resource]
    suitable = [each for each in offered if each.flavor in awaited] or offered
    return any(each.used + amount <= (each.nominal or 0) for each in suitable)
