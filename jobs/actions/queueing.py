"""What the author of a new job should know about the queue that it names."""

from collections.abc import Iterator

from jobs.browse import starters
from jobs.browse.pools import Pools
from jobs.browse.standing import never_fits
from jobs.cluster.connection import Connection
from jobs.describe.description import Description
from jobs.formats.objects import Json, text
from jobs.kinds.base import JobKind
from jobs.kinds.resources import is_gpu
from jobs.models import Access
from jobs.queues import kueue
from jobs.queues.facts import System


def why_it_would_not_queue(connection: Connection, kind: JobKind, job: Json) -> Iterator[str]:
    if not text(job, *kueue.QUEUE_FIELD):
        return
    if not connection.resource(kueue.WORKLOAD):
        yield "Kueue is not installed in this cluster, so the job will not wait in its queue."
    elif not kind.is_queueable(job):
        yield f"Kueue does not take in this {kind.label}, so it will not wait in its queue."


def why_it_would_not_start(
    access: Access, kind: JobKind, job: Json, description: Description | None
) -> Iterator[str]:
    """`access` is within the job's cluster."""
    system, queue = System.KUEUE.value, text(job, *kueue.QUEUE_FIELD)
    if not queue and description and (queue := description.queue):
        system = starters.offer(access).pod_queues.get(queue, "")
    namespace = job["metadata"]["namespace"]
    if not (queue and (pool := Pools(access).entered(access.cluster_id, system, namespace, queue))):
        return
    requests = {name: float(amount) for name, amount in kind.requests(job).items()}
    if system == System.KUEUE or (description and description.gang):
        yield from map(never_fits, pool.line.shortages(requests, len(kind.roles(job)), ever=True))
    if system == System.KUEUE and (covered := {each.resource for each in pool.line.balances}):
        for name, amount in requests.items():
            if is_gpu(name) and amount and name not in covered:
                yield f"The queue {queue} has no quota for {name}."
    if {pool.queue.state, pool.line.queue.state} != {"Open"}:
        yield f"The queue {queue} is held or inactive, so the job will wait until it opens."
