"""Queues: who holds the GPUs?"""

from typing import Any

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot, element
from jobs import hints
from jobs.browse.pools import Balance, Pool, pools_of
from jobs.formats.quantities import describe_amount
from jobs.kinds.resources import resource_name
from jobs.mirror.sources import POLLED
from jobs.models import Access, PriorityClass
from jobs.queues import kueue, volcano


class QueuesPage(ByCluster):
    template = "queues.html"
    sources = (kueue.CLUSTER_QUEUE.key, kueue.LOCAL_QUEUE.key, kueue.COHORT.key, volcano.QUEUE.key, *POLLED)

    def topics(self) -> set[str]:
        return {hints.QUEUES}

    def fill(self, snapshot: Snapshot) -> None:
        for root in pools_of(self.access).roots:
            if root.is_visible_to(self.access):
                id_ = f"q{root.queue.cluster_id}-{root.queue.id or root.queue.uid}"
                snapshot.rows[id_] = element("parts/queue.html", id=id_, node=_node(root, self.access))
        classes = (
            PriorityClass.objects.visible_to(self.access).for_jobs().order_by("cluster", "-kind", "-value")
        )
        snapshot.parts["empty"] = element(
            "parts/queues_empty.html", empty=not snapshot.rows, notices=self.notices
        )
        snapshot.parts["classes"] = element(
            "parts/priority_classes.html", classes=classes, access=self.access
        )


def bar(pool: Pool, balance: Balance) -> dict[str, Any]:
    own, free = balance.used - balance.borrowed, balance.free or 0
    whole = max(balance.nominal or 0, balance.used + free) or 1

    def size(amount: float) -> str:
        return describe_amount(balance.resource, amount)

    return {
        "name": resource_name(balance.resource),
        "flavor": balance.flavor,
        "link": pool.url(resource=balance.resource, flavor=balance.flavor),
        "used": size(balance.used),
        "nominal": size(balance.nominal) if balance.nominal is not None else "",
        "borrowed": balance.borrowed and size(balance.borrowed),
        "free": size(balance.free) if balance.free is not None else "",
        "own_percent": round(100 * own / whole, 1),
        "borrowed_percent": round(100 * balance.borrowed / whole, 1),
    }


def _node(pool: Pool, access: Access) -> dict[str, Any]:
    children = [child for child in pool.children if child.is_visible_to(access)]
    return {
        "pool": pool,
        "bars": [bar(pool, each) for each in pool.balances],
        "feeders": [child for child in children if child.queue.namespace],
        "children": [_node(child, access) for child in children if not child.queue.namespace],
    }
