"""Places in line. They are worked out when read, because one admission would rewrite every stored one."""

from collections import Counter
from collections.abc import Collection

from jobs.kinds.facts import State
from jobs.models import Job, Queue, QueueEntry


def positions(jobs: Collection[Job]) -> dict[str, int]:
    """By job UID, from 1: by priority and then age, among all that wait for the same cluster queue."""
    found: dict[str, int] = {}
    for cluster in {job.cluster_id for job in jobs if job.state == State.QUEUED}:
        queues = Queue.objects.filter(cluster=cluster, deleted_at=None).exclude(namespace="")
        line_of = {
            (q.namespace, q.name): q.parent
            for q in queues.values_list("namespace", "name", "parent", named=True)
        }
        waiting = QueueEntry.objects.filter(cluster=cluster, in_line=True, deleted_at=None)
        lengths: Counter[str] = Counter()
        in_order = waiting.order_by("-priority", "in_line_since", "uid")
        for namespace, queue, job_uid in in_order.values_list("namespace", "queue", "job_uid"):
            if line := line_of.get((namespace, queue)):
                lengths[line] += 1
                found[job_uid] = lengths[line]
    return {job.uid: found[job.uid] for job in jobs if job.state == State.QUEUED and job.uid in found}
