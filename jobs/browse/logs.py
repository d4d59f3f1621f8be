"""The end of a pod's log, read from the cluster."""

from dataclasses import dataclass

from jobs.cluster import ClusterError
from jobs.cluster.connection import connection_to
from jobs.models import Job

DEFAULT_LINES = 200
MAX_LINES = 5000
MAX_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Log:
    pod: str
    container: str
    text: str


def tail(job: Job, pod_name: str = "", container: str = "", lines: int = DEFAULT_LINES) -> Log:
    """By default of the pod that failed first, else of the first. Raises ClusterError."""
    # Only the job's own pods, and only while they last: another job may come to use the same name.
    present = job.pods().filter(deleted_at=None)
    pods = list(present.filter(name=pod_name) if pod_name else present)
    if not pods:
        which = f"no pod {pod_name}" if pod_name else "no pods"
        raise ClusterError(
            404, f"This job has {which} in the cluster, and logs last only as long as their pod."
        )
    pod = min((pod for pod in pods if pod.failed_at), key=lambda pod: str(pod.failed_at), default=pods[0])
    container = container or pod.container
    client = connection_to(job.cluster_id).client
    return Log(
        pod.name,
        container,
        client.log_tail(job.namespace, pod.name, container, lines=lines, limit_bytes=MAX_BYTES),
    )
