"""A job's state: one pure function of the job, its queue entry and its pods.

These arrive on separate watches in any order. So the job's own word comes first, and the queue is asked only
why a suspended job is suspended. A late entry can then delay a state, but never contradict the job.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from jobs.formats.objects import INT32_MAX, Json, annotation, condition, dig, text
from jobs.kinds.base import SUSPENDED_FIELD, JobKind
from jobs.kinds.facts import PREEMPTIONS, State, Verdict, is_deleting, sentence
from jobs.kinds.pods import PodFacts, first_to_fail
from jobs.kinds.runtimes import RuntimeName
from jobs.limits import steps
from jobs.queues import kueue
from jobs.queues.facts import EntryFacts


class Fate(Enum):
    PRESENT = auto()
    DELETED = auto()
    VANISHED = auto()  # While the mirror was away.


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the cluster adds to a job's meaning."""

    has_queues: bool = True
    queue_priorities: Mapping[str, int] = field(default_factory=dict)
    pod_priorities: Mapping[str, int] = field(default_factory=dict)
    runtimes: Mapping[RuntimeName, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Situation:
    kind: JobKind
    job: Json
    entry: EntryFacts | None = None
    pods: Sequence[PodFacts] = ()
    fate: Fate = Fate.PRESENT
    surroundings: Surroundings = field(default_factory=Surroundings)
    gang: EntryFacts | None = (
        None  # Its entry with a scheduler that holds back pods, where Kueue holds back jobs.
    )

    @property
    def held_gpus(self) -> int:
        return min(
            sum(pod.gpus for pod in self.pods if pod.unfinished and pod.node and not pod.stopping), INT32_MAX
        )

    @property
    def queue(self) -> str:
        """Empty unless a queueing system has charge of the job, or soon will."""
        named = text(self.job, *kueue.QUEUE_FIELD)
        if self.entry and (self.entry.deleted_at is None or self.surroundings.has_queues):
            return self.entry.queue
        return named if self.surroundings.has_queues and self.kind.is_queueable(self.job) else ""

    @property
    def held_by_queue(self) -> bool:
        """Whether the job's suspend field is its queue's to set."""
        if not self.queue or self.entry:
            return bool(self.queue)
        return self.kind.is_suspended(self.job) and not text(self.job, *SUSPENDED_FIELD)

    @property
    def priority(self) -> tuple[int, str]:
        """The value and class in force. Kueue can ignore a job's label, so its entry decides."""
        if self.entry:
            return self.entry.priority, self.entry.priority_class
        if self.queue and (name := text(self.job, *kueue.PRIORITY_FIELD)):
            return self.surroundings.queue_priorities.get(name, 0), name
        for path in self.kind.priority_fields(self.job):
            if isinstance(name := dig(self.job, *path), str) and name:
                return self.surroundings.pod_priorities.get(name, 0), name
        return 0, ""


def judge(situation: Situation) -> Verdict:
    verdict = _without_limits(situation)
    # A limit stops a job by suspending or deleting it, and restarts one by suspending it for a moment.
    reason, message = steps.stopped_for(situation.job)
    if reason and verdict.state in (State.SUSPENDED, State.CANCELLED, State.LOST):
        return Verdict(State.FAILED, reason, message)
    if verdict.state is State.SUSPENDED and (message := annotation(situation.job, steps.RESTARTING)):
        return Verdict(State.PENDING, "Restarting", sentence(message))
    return verdict


def _without_limits(situation: Situation) -> Verdict:
    verdict = _while_present(situation)
    if verdict.state in (State.SUCCEEDED, State.FAILED):
        return verdict
    deleting = is_deleting(situation.job)
    if situation.fate is Fate.PRESENT:
        return replace(verdict, reason="Deleting", message="Being deleted.") if deleting else verdict
    if foregone := situation.kind.foregone_outcome(situation.job):
        return _explained(foregone, situation.pods)
    if situation.fate is Fate.DELETED or deleting:
        return Verdict(State.CANCELLED, message="Deleted before it finished.")
    return Verdict(
        State.LOST, message="It vanished while Runyard was not watching, so its outcome is unknown."
    )


def _while_present(situation: Situation) -> Verdict:
    kind, job, pods = situation.kind, situation.job, situation.pods
    if outcome := kind.outcome(job):
        return _explained(outcome, pods)
    if kind.is_suspended(job):
        return _held(situation)
    activity = kind.activity(job, pods)
    if activity is None:
        gang = situation.gang
        held_back = gang and gang.state and gang.deleted_at is None
        return Verdict(State(gang.state), gang.reason, gang.message) if gang and held_back else _pending(pods)
    if activity.reason == "Restarting" and (pod := first_to_fail(pods)):
        return replace(activity, message=f"{pod.name} {pod.failure}")
    if not activity.reason and (stuck := _stuck(pods)):
        if any(pod.failure_reason in PREEMPTIONS for pod in pods) and not any(
            pod.unfinished and pod.phase == "Running" for pod in pods
        ):
            return _pending(pods)  # Its operator goes on calling it running, with every pod taken away.
        return replace(activity, reason="Degraded", message=f"{stuck.name} {stuck.message}")
    alive = sum(pod.deleted_at is None and pod.phase != "Failed" for pod in pods)
    dead = first_to_fail([pod for pod in pods if pod.phase == "Failed" and pod.deleted_at is None])
    if not activity.reason and dead and alive < sum(role.replicas for role in kind.roles(job)):
        return replace(activity, reason="Degraded", message=f"{dead.name} {dead.failure}")
    return activity


def _stuck(pods: Sequence[PodFacts]) -> PodFacts | None:
    held_up = (pod for pod in pods if pod.reason and pod.unfinished and not pod.stopping)
    return min(held_up, key=lambda pod: pod.name, default=None)


def _held(situation: Situation) -> Verdict:
    entry = situation.entry
    if not situation.held_by_queue or kueue.starts_paused(situation.job):
        suspended = condition(situation.job, "Suspended")
        verdict = Verdict(State.SUSPENDED, since=suspended.since if suspended else None)
    elif entry and entry.state:
        verdict = Verdict(State(entry.state), entry.reason, entry.message, entry.since)
    else:
        verdict = _not_taken_in(situation)
    if verdict.state is State.SUSPENDED and any(pod.unfinished for pod in situation.pods):
        return replace(verdict, reason="Stopping", message="Its pods are stopping.")
    return verdict


def _not_taken_in(situation: Situation) -> Verdict:
    name = text(situation.job, *kueue.PRIORITY_FIELD)
    if name and name not in situation.surroundings.queue_priorities:
        message = f"The priority class {name} does not exist, so the queue ignores this job."
        return Verdict(State.QUEUED, "UnknownPriorityClass", message)
    return Verdict(State.QUEUED, message="Submitted to its queue.")


def _pending(pods: Sequence[PodFacts]) -> Verdict:
    starting = [pod for pod in pods if pod.unfinished and not pod.stopping]
    if not starting:
        return Verdict(State.PENDING, message="Waiting for its controller to create pods.")
    since = min(pod.created_at for pod in starting)
    if stuck := _stuck(pods):
        return Verdict(State.PENDING, stuck.reason, f"{stuck.name} {stuck.message}", since)
    return Verdict(State.PENDING, message="Its pods are starting.", since=since)


def _explained(outcome: Verdict, pods: Sequence[PodFacts]) -> Verdict:
    """Controllers say that a replica failed; the pod says why."""
    blames_a_pod = outcome.state is State.FAILED and outcome.reason != "DeadlineExceeded"
    if blames_a_pod and (pod := first_to_fail(pods, until=outcome.since)):
        return replace(outcome, reason=pod.failure_reason, message=f"{pod.name} {pod.failure}")
    return outcome
