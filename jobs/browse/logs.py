"""Which of a job's pods have logs, and the end of one."""

from dataclasses import dataclass

from jobs.cluster import ClusterError
from jobs.cluster.client import text_at_end
from jobs.cluster.connection import connection_to
from jobs.cluster.logs import WHOLE_BYTES, LogReader, Source
from jobs.models import Job, Pod

DEFAULT_LINES = 200
MAX_LINES = 5000
MAX_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Log:
    pod: str
    container: str
    text: str


def present_pods(job: Job, name: str = "") -> list[Pod]:
    """Raises ClusterError if there is none."""
    # Only the job's own pods, and only while they last: another job may come to use the same name.
    present = job.pods().filter(deleted_at=None)
    if pods := list(present.filter(name=name) if name else present):
        return pods
    raise ClusterError(404, no_pods(name))


def no_pods(name: str) -> str:
    which = f"no pod {name}" if name else "no pods"
    return f"This job has {which} in the cluster now. A log is there only while its pod is."


def source_of(pod: Pod, container: str = "", previous: bool = False) -> Source:
    return Source(pod.cluster_id, pod.namespace, pod.name, pod.uid, container or pod.container, previous)


def reader_of(source: Source) -> LogReader:
    return LogReader(connection_to(source.cluster_id).client, source)


def tail(
    job: Job, pod_name: str = "", container: str = "", lines: int = DEFAULT_LINES, *, previous: bool = False
) -> Log:
    """By default of the pod that failed first, else of the first. Raises ClusterError."""
    pods = present_pods(job, pod_name)
    pod = min((pod for pod in pods if pod.failed_at), key=lambda pod: str(pod.failed_at), default=pods[0])
    source = source_of(pod, container, previous)
    printed = reader_of(source).so_far(tailLines=lines, limitBytes=WHOLE_BYTES)
    return Log(pod.name, source.container, text_at_end(printed, MAX_BYTES))
