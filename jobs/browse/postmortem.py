"""What is known of a job's failure, from the database alone."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from jobs.kinds.facts import State
from jobs.kinds.pods import first_to_fail
from jobs.models import Job, LogTail, Pod

_READING = timedelta(seconds=30)


@dataclass(frozen=True)
class PostMortem:
    pod: Pod
    is_cause: bool  # Or the job got over it.
    container: str
    log: str
    log_missed: str  # Why there is no log.

    @property
    def sentence(self) -> str:
        return f"{self.pod.name} {self.pod.failure}"


def postmortem(job: Job) -> PostMortem | None:
    """Of the pod that began its last failure, also where the job went on or was deleted first."""
    if job.state == State.SUCCEEDED:
        return None
    pod = first_to_fail(
        list(job.pods().exclude(failed_at=None)), job.finished_at if job.state == State.FAILED else None
    )
    if not pod:
        return None
    is_cause = job.state == State.FAILED and job.reason == pod.failure_reason
    if tail := LogTail.objects.filter(pod_uid=pod.uid, cluster=job.cluster_id).first():
        return PostMortem(
            pod, is_cause, tail.container, tail.text, tail.missed and f"Its log was missed: {tail.missed}"
        )
    is_coming = not pod.deleted_at and pod.failed_at and timezone.now() - pod.failed_at < _READING
    return PostMortem(pod, is_cause, "", "", "Its log is being read." if is_coming else "Its log was missed.")
