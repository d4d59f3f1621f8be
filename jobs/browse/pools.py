"""Each cluster's queues as trees, with what each has free."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from math import inf
from urllib.parse import urlencode

from django.urls import reverse

from jobs import hints
from jobs.browse import remembered
from jobs.kinds.resources import is_gpu
from jobs.models import Access, Queue, QueueEntry
from jobs.queues import kueue
from jobs.queues.facts import Amounts, Quota, System
from jobs.queues.quota import Share

Key = tuple[str, str]  # A flavor and a resource.


@dataclass(frozen=True)
class Balance:
    flavor: str
    resource: str
    nominal: float | None
    used: float  # With what is borrowed.
    borrowed: float
    free: float | None  # With what could be borrowed. None where nothing limits it, as for the ceiling.
    ceiling: float | None


@dataclass(frozen=True)
class Shortage:
    resource: str
    flavor: str
    needed: float
    available: float


@dataclass(eq=False)
class Pool:
    queue: Queue  # Not saved, for a cohort that is only named.
    cluster_label: str = ""
    parent: Pool | None = None
    children: list[Pool] = field(default_factory=list)
    _shares: dict[Key, Share] = field(default_factory=dict)
    _shortages: dict[tuple[object, ...], list[Shortage]] = field(default_factory=dict)

    @property
    def is_cohort(self) -> bool:
        return self.queue.source == kueue.COHORT.key

    @property
    def line(self) -> Pool:
        """Where its jobs wait."""
        return self.parent if self.queue.namespace and self.parent else self

    def get_absolute_url(self) -> str:
        return self.url()

    def url(self, **query: str) -> str:
        """With its cluster, since a UID that Runyard made up from a name can be in several."""
        query |= {"cluster": self.cluster_label} if self.cluster_label else {}
        return reverse("queue", args=[self.queue.uid]) + (f"?{urlencode(query)}" if query else "")

    def walk(self) -> Iterator[Pool]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> list[Pool]:
        return [*self.parent.ancestors(), self.parent] if self.parent else []

    def is_visible_to(self, access: Access) -> bool:
        access = access.within(self.queue.cluster_id)
        if (seen := access.namespaces) is None or self.queue.system != System.KUEUE:
            return bool(access.clusters)
        return any(each.queue.namespace in seen for each in self.walk())

    @cached_property
    def balances(self) -> list[Balance]:
        """GPUs first."""
        found = self._of_cohort() if self.is_cohort else list(map(self._balance, self.queue.quotas))
        return sorted(found, key=lambda each: not is_gpu(each.resource))

    def shortages(
        self, requests: Amounts, roles: int, *, ever: bool = False, flavors: Collection[str] = ()
    ) -> list[Shortage]:
        """What it lacks now or, with `ever`, with nothing running. `flavors` narrows a job's choice."""
        offers: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for each in self.balances:
            available = each.ceiling if ever else each.free
            offers[each.resource].append((inf if available is None else available, each.flavor))
        found = []
        for name, offered in offers.items():
            # Each role takes a resource from one flavor.
            best = nlargest(max(roles, 1), [each for each in offered if each[1] in flavors] or offered)
            if requests.get(name, 0) > (total := sum(amount for amount, _ in best)) + 1e-6:
                found.append(Shortage(name, ", ".join(flavor for _, flavor in best), requests[name], total))
        return found

    def shortages_of(self, entry: QueueEntry, *, ever: bool = False) -> list[Shortage]:
        if entry.divisible:
            return []  # Only its scheduler knows how little it would settle for.
        flavors = () if ever else kueue.flavors_awaited(entry.raw_message)
        key = (*entry.requests.items(), entry.roles, ever, *flavors)  # Many jobs ask for the same.
        if key not in self._shortages:
            self._shortages[key] = self.shortages(entry.requests, entry.roles, ever=ever, flavors=flavors)
        return self._shortages[key]

    def _balance(self, quota: Quota) -> Balance:
        key, free, ceiling = (quota["flavor"], quota["resource"]), quota["free"], quota["most"]
        if self.queue.namespace:
            above = (
                each
                for each in (self.parent.balances if self.parent else ())
                if (each.flavor, each.resource) == key
            )
            free, ceiling = next(((each.free, each.ceiling) for each in above), (0, 0))
        elif self.queue.system == System.KUEUE:
            share = self._share(key)
            free, ceiling = share.free, share.ceiling
        return Balance(
            *key, quota["nominal"], quota["used"], quota["borrowed"], free and max(free, 0), ceiling
        )

    def _of_cohort(self) -> list[Balance]:
        nominal, used = Counter[Key](), Counter[Key]()
        for quota in (
            quota for each in self.walk() if not each.queue.namespace for quota in each.queue.quotas
        ):
            nominal.update({(quota["flavor"], quota["resource"]): quota["nominal"] or 0})
            used.update({(quota["flavor"], quota["resource"]): quota["used"]})
        return [
            Balance(*key, all_, used[key], max(0, used[key] - all_), max(0, all_ - used[key]), all_)
            for key, all_ in nominal.items()
        ]

    def _share(self, key: Key) -> Share:
        if key not in self._shares:
            for pool in (each for each in [*self.ancestors(), self][0].walk() if not each.queue.namespace):
                own = next(
                    (each for each in pool.queue.quotas if (each["flavor"], each["resource"]) == key), None
                )
                parent = pool.parent._shares[key] if pool.parent else None
                pool._shares[key] = (
                    Share(
                        own["nominal"] or 0, own["used"], own["borrowing_limit"], own["lending_limit"], parent
                    )
                    if own
                    else Share(parent=parent)
                )
        return self._shares[key]


class Pools:
    """All of them, whoever asks, so that totals are the same for everyone."""

    def __init__(self, access: Access) -> None:
        rows = Queue.objects.filter(cluster__in=access.clusters, deleted_at=None).order_by(
            "cluster", "system", "name", "namespace"
        )
        self._label = access.label
        self._named = {
            (row.cluster_id, row.source, row.namespace, row.name): Pool(row, self._label(row.cluster_id))
            for row in rows
        }
        for pool in list(self._named.values()):
            parent = self._parent_of(pool.queue)
            if parent and pool not in (parent, *parent.ancestors()):  # Cohorts can name each other.
                pool.parent = parent
                parent.children.append(pool)
        self.all = list(self._named.values())
        self.roots = [pool for pool in self.all if not pool.parent]
        self._entered = {
            (pool.queue.cluster_id, pool.queue.system, pool.queue.namespace, pool.queue.name): pool
            for pool in self.all
            if pool.queue.namespace or pool.queue.system != System.KUEUE
        }

    def entered(self, cluster_id: int, system: str, namespace: str, name: str) -> Pool | None:
        """The queue that a job in that namespace means by that name."""
        return self._entered.get((cluster_id, system, namespace if system == System.KUEUE else "", name))

    def with_uid(self, uid: str) -> Pool | None:
        """None unless there is just one."""
        found = [pool for pool in self.all if pool.queue.uid == uid]
        return found[0] if len(found) == 1 else None

    def _parent_of(self, queue: Queue) -> Pool | None:
        if not queue.parent:
            return None
        if queue.system != System.KUEUE or queue.namespace:
            return self._named.get(
                (
                    queue.cluster_id,
                    kueue.CLUSTER_QUEUE.key if queue.namespace else queue.source,
                    "",
                    queue.parent,
                )
            )
        named = Queue(
            uid=f"cohort:{queue.parent}",
            cluster_id=queue.cluster_id,
            source=kueue.COHORT.key,
            system=queue.system,
            kind=kueue.COHORT.kind,
            name=queue.parent,
            state="Open",
        )
        return self._named.setdefault(
            (queue.cluster_id, named.source, "", named.name), Pool(named, self._label(queue.cluster_id))
        )


def pools_of(access: Access) -> Pools:
    return _pools(access.clusters, access.names)


@remembered.until(hints.QUEUES, hints.CLUSTER)
def _pools(clusters: tuple[int, ...], names: tuple[tuple[int, str], ...]) -> Pools:
    return Pools(Access(clusters=clusters, names=names))
