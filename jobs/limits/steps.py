"""What must next be done to hold a job to its limits, and when.

Each step is first written on the job. So it is counted once, and whoever comes later can finish it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from jobs.formats.durations import spell_duration
from jobs.formats.objects import Json, annotation, timestamp
from jobs.kinds.base import MAX_RETRIES, RECORD_PREFIX, JobKind, Retries
from jobs.kinds.facts import EPOCH, FINISHED, State, is_deleting
from jobs.kinds.pods import PodFacts, first_to_fail
from jobs.limits import policy
from jobs.limits.fields import has_own_deadline

STOPPED = f"{RECORD_PREFIX}stopped"  # "Reason: a sentence."
RESTARTING = f"{RECORD_PREFIX}restarting"  # A sentence, while it lasts.
RESTARTS = f"{RECORD_PREFIX}restarts"
OLD_PODS_UNTIL = f"{RECORD_PREFIX}old-pods-until"  # Pods created up to then belong to earlier attempts.

# Where the kind's own controller should act, it gets this long to do so. It keeps the pods and their logs.
GRACE = timedelta(seconds=5)


class Verb(StrEnum):
    STOP = "stop"
    RESTART = "restart"


@dataclass(frozen=True)
class Step:
    verb: Verb
    due: datetime
    message: str
    record: dict[str, str]  # The annotations that begin it. Empty if it has begun.


@dataclass(frozen=True)
class Progress:
    state: str
    since: datetime
    ran_seconds: float  # These two are up to `since`.
    waited_seconds: float
    has_run: bool


def stopped_for(job: Json) -> tuple[str, str]:
    """The reason and the message, if a limit has stopped the job."""
    reason, _, message = annotation(job, STOPPED).partition(": ")
    return reason[:63], message[:500]


def old_pods(job: Json, pods: Sequence[PodFacts]) -> list[PodFacts]:
    until = timestamp(job, "metadata", "annotations", OLD_PODS_UNTIL) or EPOCH
    return [pod for pod in pods if pod.created_at <= until]


def next_step(kind: JobKind, job: Json, progress: Progress, pods: Sequence[PodFacts]) -> Step | None:
    if progress.state in (*FINISHED, State.SUSPENDED) or is_deleting(job) or kind.foregone_outcome(job):
        return None
    if annotation(job, STOPPED):
        return Step(Verb.STOP, progress.since, stopped_for(job)[1], {})
    if message := annotation(job, RESTARTING):
        return Step(Verb.RESTART, progress.since, message, {})
    limits = policy.in_force(job)
    steps = [*_on_time(kind, job, limits, progress, pods), *_on_failure(kind, job, limits.retries, pods)]
    return min(steps, key=lambda step: step.due, default=None)


def _on_time(
    kind: JobKind, job: Json, limits: policy.Scheduling, progress: Progress, pods: Sequence[PodFacts]
) -> Iterator[Step]:
    if limits.timeout and progress.state == State.RUNNING:
        # A later start means that it was stopped while we were away, and that time must not count.
        began = max(progress.since, kind.started_at(job) or EPOCH)
        due = began + timedelta(seconds=limits.timeout - progress.ran_seconds)
        message = f"Stopped at its time limit of {spell_duration(limits.timeout, ' ')}."
        yield _stop(due + GRACE * has_own_deadline(kind, job, limits.timeout), "TimeoutExceeded", message)
    # A job can count as running while some of its first pods still have no node.
    unplaced = any(pod.unfinished and not pod.node and pod.created_at <= progress.since for pod in pods)
    if limits.max_wait_duration and (not progress.has_run or (unplaced and not progress.ran_seconds)):
        due = progress.since + timedelta(seconds=limits.max_wait_duration - progress.waited_seconds)
        message = (
            f"Given up, because it did not start within {spell_duration(limits.max_wait_duration, ' ')}."
        )
        yield _stop(due, "MaxWaitExceeded", message)


def _on_failure(
    kind: JobKind, job: Json, retries: Retries | None, pods: Sequence[PodFacts]
) -> Iterator[Step]:
    if retries is None:
        return
    began, handled = kind.started_at(job) or EPOCH, {pod.uid for pod in old_pods(job, pods)}
    pod = first_to_fail(
        [each for each in pods if each.uid not in handled and (each.failed_at or EPOCH) >= began]
    )
    if not (pod and pod.failed_at):
        return
    cause, count = f"{pod.name} {pod.failure}", annotation(job, RESTARTS)
    restarts = int(count) if count.isdecimal() and len(count) < 9 else 0
    if retries is Retries.NONE:
        yield _stop(pod.failed_at + GRACE, "RetriesDisabled", f"Stopped, because retries are off and {cause}")
    elif kind.restarts_as_one(job) or not can_restart(kind, job):
        return
    elif restarts >= MAX_RETRIES:
        yield _stop(pod.failed_at, "RestartsExhausted", f"Stopped after {restarts} restarts, because {cause}")
    else:
        message = f"Restart {restarts + 1} of {MAX_RETRIES}, because {cause}"
        newest = max(each.created_at for each in pods).isoformat()
        record = {RESTARTING: message, RESTARTS: str(restarts + 1), OLD_PODS_UNTIL: newest}
        yield Step(Verb.RESTART, pod.failed_at, message, record)


def can_restart(kind: JobKind, job: Json) -> bool:
    return bool(kind.suspend_field or kind.replaces_deleted_pods) and not kind.why_not_restart(job)


def _stop(due: datetime, reason: str, message: str) -> Step:
    return Step(Verb.STOP, due, message, {STOPPED: f"{reason}: {message}"})
