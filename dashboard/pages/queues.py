"""Queues: who holds the GPUs?"""

from typing import Any

from dashboard.pages.live_page import LivePage, Snapshot, element
from jobs import hints
from jobs.formats.quantities import describe_amount
from jobs.kinds.resources import is_gpu, resource_name
from jobs.models import PriorityClass, Queue
from jobs.queues import kueue
from jobs.queues.facts import Quota


class QueuesPage(LivePage):
    template = "queues.html"
    sources = (kueue.CLUSTER_QUEUE.key, kueue.LOCAL_QUEUE.key)

    def topics(self) -> set[str]:
        return {hints.QUEUES}

    def fill(self, snapshot: Snapshot) -> None:
        queues = list(Queue.objects.visible_to(self.access).order_by("name", "namespace"))
        pools = {queue.name: queue for queue in queues if not queue.namespace}
        feeders: dict[str, list[Queue]] = {name: [] for name in pools}
        for queue in queues:
            if queue.namespace:
                feeders.setdefault(queue.parent, []).append(queue)
        for name, local in feeders.items():
            pool = pools.get(name)
            quotas = sorted(pool.quotas, key=lambda quota: not is_gpu(quota["resource"])) if pool else []
            id_ = f"q{(pool or local[0]).id}"
            snapshot.rows[id_] = element(
                "parts/queue.html", id=id_, name=name, pool=pool, bars=map(_bar, quotas), local=local
            )
        classes = PriorityClass.objects.visible_to(self.access).order_by("-kind", "-value")
        snapshot.parts["empty"] = element("parts/queues_empty.html", empty=not queues, notices=self.notices)
        snapshot.parts["classes"] = element("parts/priority_classes.html", classes=classes)


def _bar(quota: Quota) -> dict[str, Any]:
    resource, nominal = quota["resource"], quota["nominal"] or 0
    whole = max(nominal, quota["used"]) or 1
    return {
        "name": resource_name(resource),
        "flavor": quota["flavor"],
        "used": describe_amount(resource, quota["used"]),
        "nominal": describe_amount(resource, nominal),
        "borrowed": quota["borrowed"] and describe_amount(resource, quota["borrowed"]),
        "used_percent": round(100 * quota["used"] / whole),
        "own_percent": round(100 * (quota["used"] - quota["borrowed"]) / whole),
    }
