"""One job in memory during a batch. It is judged after each event, so batching loses no transition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from jobs.formats.objects import INT32_MAX, Json, integer, text
from jobs.history import missed
from jobs.kinds.base import JobKind, owner_of
from jobs.kinds.facts import FINISHED, PREEMPTIONS, Facts, State, Verdict, identity
from jobs.kinds.gpu_types import gpu_type
from jobs.kinds.pods import BURST, PodFacts, first_to_fail
from jobs.kinds.runtimes import RUNTIME_KEY, without_runtime
from jobs.limits.policy import in_force
from jobs.limits.steps import Progress, next_step
from jobs.models import Job
from jobs.queues import kueue
from jobs.queues.facts import EntryFacts, System
from jobs.schedules.facts import slot_of
from jobs.schedules.kinds import parent_schedule
from jobs.state import Fate, Situation, Surroundings, judge

_IDENTITY = tuple(identity({}))
_MEASURES: dict[str, Callable[[JobKind, Json], object]] = {
    "api_version": lambda kind, job: text(job, "apiVersion"),
    "kind": lambda kind, job: kind.kind,
    "owner": lambda kind, job: owner_of(job),
    "limit_seconds": lambda kind, job: in_force(job).timeout or integer(job, *kind.deadline_field(job)),
    "gpus": lambda kind, job: kind.gpus(job),
    "cpus": lambda kind, job: min(round(float(kind.requests(job).get("cpu", 0)), 3), INT32_MAX),
    "suspendable": lambda kind, job: not kind.why_not_suspend(job),
}


@dataclass(frozen=True, kw_only=True)
class JobFacts(Facts):
    api_version: str
    kind: str
    state: str
    reason: str
    message: str
    state_since: datetime
    owner: str
    queue: str
    queue_system: str
    held_gpus: int
    limit_seconds: int
    priority: int
    priority_class: str
    gpus: int
    suspendable: bool
    cancellable: bool
    schedule_uid: str
    schedule_name: str
    slot_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None
    ran_seconds: float
    waited_seconds: float
    cpus: float
    gpu_type: str
    failed_node: str
    preemptions: int
    counted: bool = True
    due_at: datetime | None = None

    @property
    def fate(self) -> Fate:
        if self.deleted_at is None:
            return Fate.PRESENT
        return Fate.VANISHED if self.state == State.LOST else Fate.DELETED


@dataclass
class Ledger:
    kind: JobKind | None = None  # None while only its pods or its entry have arrived.
    manifest: Json = field(default_factory=dict)
    fate: Fate = Fate.PRESENT
    pods: dict[str, PodFacts] = field(default_factory=dict)
    entries: dict[str, EntryFacts] = field(default_factory=dict)

    row_id: int | None = None
    stored: JobFacts | None = None
    stored_manifest: str = ""
    has_new_manifest: bool = False
    facts: JobFacts | None = None
    measured: Json | None = None  # The manifest that `facts` were worked out from.
    transitions: list[JobFacts] = field(default_factory=list)
    amended: JobFacts | None = None  # Has a better reason for its latest stored transition.
    last_seen: datetime | None = None  # When its kind was last heard from, before this update.
    restarted_at: datetime | None = None  # A new start time from its controller.
    preempted_pod: PodFacts | None = None  # That the scheduler has just taken.

    def receive(self, kind: JobKind, manifest: Json) -> None:
        runtime = {RUNTIME_KEY: self.manifest[RUNTIME_KEY]} if RUNTIME_KEY in self.manifest else {}
        earlier, start = kind.started_at(self.manifest), kind.started_at(manifest)
        self.restarted_at = start if start != earlier and self.facts and self.facts.started_at else None
        self.kind, self.manifest = kind, without_runtime(manifest) | runtime
        self.has_new_manifest = True

    def receive_pod(self, pod: PodFacts) -> PodFacts:
        pod = pod.after(self.pods.get(pod.uid))
        if pod.failure_reason in PREEMPTIONS and (at := pod.failed_at):
            taken = (each.failed_at for each in self.pods.values() if each.failure_reason in PREEMPTIONS)
            if not any(other and abs(other - at) <= BURST for other in taken):  # A gang is preempted once.
                self.preempted_pod = pod
        self.pods[pod.uid] = pod
        return pod

    def settle(self, surroundings: Surroundings, now: datetime) -> None:
        if self.kind is None:
            return
        job, before = self.manifest, self.facts
        if RUNTIME_KEY not in job and (name := self.kind.runtime(job)) in surroundings.runtimes and name:
            job = self.manifest = job | {RUNTIME_KEY: surroundings.runtimes[name]}
            self.has_new_manifest = True
        entry = kueue.current(each for each in self.entries.values() if each.system == System.KUEUE)
        if entry and entry.deleted_at and not text(job, *kueue.QUEUE_FIELD):
            entry = None  # The job has left its queue.
        gang = kueue.current(each for each in self.entries.values() if each.system != System.KUEUE)
        situation = Situation(self.kind, job, entry, list(self.pods.values()), self.fate, surroundings, gang)
        verdict = judge(situation)
        if (
            before
            and before.state == State.RUNNING
            and self.kind.foregone_outcome(job)
            and verdict.state is State.PENDING
        ):
            return  # Its last pod has just gone, and its verdict is on the way.
        if self.fate is Fate.VANISHED and not verdict.since:
            verdict = replace(verdict, since=self.last_seen)  # What it did after that is not known.
        before = before and self._catch_up(before, verdict, entry)
        common = self._from_manifest(self.kind, before)
        moved = before is None or before.state != verdict.state
        since = (
            _moment(verdict, before, common["created_at"], now) if moved or not before else before.state_since
        )
        priority, priority_class = situation.priority
        # Deleting a schedule can orphan its runs, which are still its history.
        schedule = parent_schedule(job)
        self.facts = JobFacts(
            **common,
            deleted_at=None if self.fate is Fate.PRESENT else (before and before.deleted_at) or now,
            state=verdict.state.value,
            reason=_indexable(verdict.reason),
            message=verdict.message,
            state_since=since,
            queue=_indexable(situation.queue or (gang.queue if gang else "")),
            queue_system=System.KUEUE.value if situation.queue else str(gang.system) if gang else "",
            held_gpus=situation.held_gpus if verdict.state in FINISHED and self.fate is Fate.PRESENT else 0,
            priority=priority,
            priority_class=priority_class,
            gpu_type=self._gpu_type(self.kind, entry.flavors if entry else {}),
            failed_node=_failed_node(verdict, situation.pods),
            preemptions=before.preemptions if before else 0,
            cancellable=self.fate is Fate.PRESENT and not self.kind.outcome(job),
            schedule_uid=_indexable(schedule.uid) if schedule else before.schedule_uid if before else "",
            schedule_name=_indexable(schedule.name) if schedule else before.schedule_name if before else "",
            slot_at=slot_of(job) if schedule else before.slot_at if before else None,
            started_at=(before and before.started_at)
            or _first_start(situation, verdict, since, before is None),
            finished_at=since if verdict.state in FINISHED else None,
            **_seconds_until(before, since),
        )
        self.measured = job
        if step := next_step(self.kind, job, progress_of(self.facts), situation.pods):
            self.facts = replace(self.facts, due_at=step.due)
        if not before and verdict.state is State.RUNNING and entry and entry.preempted_at:
            # So that its earlier attempts are not taken for waiting.
            self.transitions.append(_moved(self.facts, missed.preemption(entry)))
        self._record(before, self.facts, now)

    def _from_manifest(self, kind: JobKind, before: JobFacts | None) -> dict[str, Any]:
        """The facts that no pod or queue can change."""
        job = self.manifest
        if before and job is self.measured:
            return {name: getattr(before, name) for name in (*_IDENTITY, *_MEASURES)}
        return identity(job) | {name: measure(kind, job) for name, measure in _MEASURES.items()}

    def _gpu_type(self, kind: JobKind, flavors: Mapping[str, list[str]]) -> str:
        earlier = self.facts.gpu_type if self.facts else ""
        if self.manifest is self.measured and not flavors:
            return earlier
        return _indexable(gpu_type(kind.roles(self.manifest), flavors)) or earlier

    def _catch_up(self, job: JobFacts, verdict: Verdict, entry: EntryFacts | None) -> JobFacts:
        restarted_at, self.restarted_at = self.restarted_at, None
        if job.state == State.RUNNING and (
            stop := missed.interruption(job.state_since, restarted_at, entry, self.last_seen)
        ):
            self.transitions.append(job := _moved(job, stop))
        if job.started_at and job.state in (State.QUEUED, State.PENDING, State.SUSPENDED):
            starts = [pod.started_at for pod in self.pods.values() if pod.started_at]
            if start := missed.last_attempt(job.state_since, verdict, starts, restarted_at):
                self.transitions.append(job := _moved(job, start))
        return job

    def _record(self, before: JobFacts | None, facts: JobFacts, now: datetime) -> None:
        pod, self.preempted_pod = self.preempted_pod, None
        moved = before is None or before.state != facts.state
        if pod and before and before.state in (State.RUNNING, State.PENDING) and not facts.finished_at:
            since = facts.state_since if moved else now
            self.transitions.append(
                replace(
                    facts, state_since=since, reason=pod.failure_reason, message=f"{pod.name} {pod.failure}"
                )
            )
        elif moved or before is None:
            self.transitions.append(facts)
        elif (
            facts.state == State.RUNNING
            and before.counted
            and (before.gpus, before.cpus) != (facts.gpus, facts.cpus)
        ):
            message = f"Resized to {facts.gpus} GPUs and {facts.cpus:g} CPUs."
            self.transitions.append(replace(facts, reason="Resized", message=message, state_since=now))
        elif (before.reason, before.message) != (facts.reason, facts.message) and (
            facts.state == State.FAILED or (facts.reason in PREEMPTIONS and before.reason != facts.reason)
        ):
            # The pod or the queue that says why can be seen after the job itself.
            if self.transitions:
                self.transitions[-1] = facts
            else:
                self.amended = facts


def _indexable(words: str) -> str:
    """A custom resource can hold anything, and PostgreSQL refuses a row whose index entry is too long."""
    return words and words.encode()[:253].decode(errors="ignore")


def _moved(job: JobFacts, to: Verdict) -> JobFacts:
    since = to.since or job.state_since
    return replace(
        job,
        state=to.state.value,
        reason=to.reason,
        message=to.message,
        state_since=since,
        **_seconds_until(job, since),
    )


def _seconds_until(job: JobFacts | None, moment: datetime) -> dict[str, Any]:
    return {
        "ran_seconds": job.ran_seconds + _spell(job, moment, State.RUNNING) if job else 0,
        "waited_seconds": job.waited_seconds + _spell(job, moment, State.QUEUED, State.PENDING) if job else 0,
    }


def _failed_node(verdict: Verdict, pods: Sequence[PodFacts]) -> str:
    pod = first_to_fail(pods, until=verdict.since) if verdict.state is State.FAILED else None
    return pod.node if pod and pod.failure_reason == verdict.reason else ""


def progress_of(job: JobFacts | Job) -> Progress:
    return Progress(
        job.state, job.state_since, job.ran_seconds, job.waited_seconds, job.started_at is not None
    )


def _spell(before: JobFacts, until: datetime, *states: State) -> float:
    return max(0, (until - before.state_since).total_seconds()) if before.state in states else 0


def _moment(verdict: Verdict, before: JobFacts | None, created_at: datetime, now: datetime) -> datetime:
    """When the state began: by the cluster's clock if it says, and never before the previous one."""
    if before is None:
        return max(verdict.since or (now if verdict.state in FINISHED else created_at), created_at)
    if before.state == State.LOST and verdict.since:
        return verdict.since
    # A time that is no later belongs to an earlier spell in this state, but a job finishes only once.
    fresh = verdict.since and (verdict.state in FINISHED or verdict.since > before.state_since)
    return max(verdict.since if fresh and verdict.since else now, before.state_since)


def _first_start(
    situation: Situation, verdict: Verdict, since: datetime, first_sight: bool
) -> datetime | None:
    starts = [pod.started_at for pod in situation.pods if pod.started_at]
    if verdict.state is State.RUNNING:
        return min([since, *starts])
    if verdict.state is State.PENDING:
        return None  # Workers can idle before the job as a whole runs.
    # The controller's start time includes waiting for a node, so it is the last resort.
    ran_unseen = verdict.state is State.SUCCEEDED or (first_sight and verdict.state is State.FAILED)
    return min(starts, default=situation.kind.started_at(situation.job) if ran_unseen else None)
