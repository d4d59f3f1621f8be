"""What a pod says about itself, and what a job's pods say together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol

from jobs.formats.objects import (
    Json,
    annotation,
    condition,
    integer,
    label,
    mapping,
    mappings,
    text,
    timestamp,
)
from jobs.formats.quantities import describe_bytes, quantity_or_zero
from jobs.kinds.facts import EPOCH, ApiKind, Facts, identity, is_deleting, sentence
from jobs.kinds.resources import gpus_in, pod_requests

POD = ApiKind("", "Pod", ("v1",))

_ROLE_LABELS = (
    "training.kubeflow.org/replica-type",
    "training.kubeflow.org/job-role",
    "replica-type",
    "jobset.sigs.k8s.io/replicatedjob-name",
    "ray.io/group",
    "volcano.sh/task-spec",
)
_IMAGE_TROUBLE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_STARTING = ("", "ContainerCreating", "PodInitializing")
# When one replica dies its peers soon follow. Failures further back were retried and got over.
BURST = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class PodFacts(Facts):
    role: str = ""
    node: str = ""
    phase: str = "Pending"
    stopping: bool = False
    reason: str = ""  # What holds it up now, if anything.
    message: str = ""
    container: str = ""  # The one whose log matters.
    application: str = ""  # For a scheduler that knows jobs only by such a label.
    gpus: int = 0
    restarts: int = 0
    exit_code: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    failure_reason: str = ""
    failure: str = ""
    failure_code: int | None = None
    failed_at: datetime | None = None

    @property
    def unfinished(self) -> bool:
        return self.deleted_at is None and self.phase not in ("Succeeded", "Failed")

    def after(self, earlier: PodFacts | None) -> PodFacts:
        """Keeps a failure seen before the deletion began; afterwards it looks like any stopped pod."""
        if earlier and earlier.failure and not self.failure:
            return replace(
                self,
                failure_reason=earlier.failure_reason,
                failure=earlier.failure,
                failure_code=earlier.failure_code,
                failed_at=earlier.failed_at,
            )
        return self


@dataclass(frozen=True, slots=True)
class Crash:
    container: str
    exit_code: int
    reason: str
    at: datetime | None
    restarted: bool  # So its log is the previous one.


def crash_of(pod: Json) -> Crash | None:
    # A sidecar may crash, and is killed at the end, without the work having failed.
    sidecars = [
        c.get("name") for c in mappings(pod, "spec", "initContainers") if c.get("restartPolicy") == "Always"
    ]
    for status in _statuses(pod):
        current = mapping(status, "state", "terminated")
        ended = current or mapping(status, "lastState", "terminated")
        if (code := integer(ended, "exitCode")) and status.get("name") not in sidecars:
            return Crash(
                text(status, "name"), code, text(ended, "reason"), timestamp(ended, "finishedAt"), not current
            )
    return None


def _statuses(pod: Json) -> list[Json]:
    return mappings(pod, "status", "initContainerStatuses") + mappings(pod, "status", "containerStatuses")


def read_pod(pod: Json) -> PodFacts:
    statuses = _statuses(pod)
    main = mappings(pod, "status", "containerStatuses")
    states = [state for status in main for state in mapping(status, "state").values()]
    earlier = [mapping(status, "lastState", "terminated") for status in main]
    phase = text(pod, "status", "phase") or "Pending"
    finished = phase in ("Succeeded", "Failed")
    reason, message = ("", "") if finished else _obstacle(pod, statuses)
    crash = crash_of(pod)
    failure_reason, failure, failed_at = _failure(pod, crash)
    return PodFacts(
        **identity(pod),
        role=next(filter(None, (label(pod, key) for key in _ROLE_LABELS)), ""),
        node=text(pod, "spec", "nodeName"),
        phase=phase,
        stopping=is_deleting(pod),
        reason=reason,
        message=message,
        container=annotation(pod, "kubectl.kubernetes.io/default-container")
        or text(pod, "spec", "containers", 0, "name"),
        gpus=gpus_in(pod_requests(mapping(pod, "spec"))),
        restarts=sum(integer(status, "restartCount") for status in statuses),
        exit_code=max((integer(state, "exitCode") for state in states), default=None) if finished else None,
        started_at=min(
            filter(None, (timestamp(state, "startedAt") for state in states + earlier)), default=None
        ),
        finished_at=max(filter(None, (timestamp(state, "finishedAt") for state in states)), default=None),
        failure_reason=failure_reason,
        failure=failure,
        failure_code=crash.exit_code if crash and failure else None,
        failed_at=failed_at,
    )


class Blamed(Protocol):
    """A pod's facts, or its row."""

    @property
    def name(self) -> str: ...
    @property
    def failed_at(self) -> datetime | None: ...
    @property
    def failure_reason(self) -> str: ...


def first_to_fail[AnyPod: Blamed](pods: Sequence[AnyPod], until: datetime | None = None) -> AnyPod | None:
    """The pod that began the last burst of failures."""
    failures = [
        (pod.failed_at, pod)
        for pod in pods
        if pod.failed_at and (until is None or pod.failed_at <= until + timedelta(seconds=5))
    ]
    if not failures:
        return None
    latest = max(at for at, _ in failures)
    return min((pod for at, pod in failures if latest - at <= BURST), key=blame_order)


def blame_order(pod: Blamed) -> tuple[datetime, bool, str]:
    # Timestamps are whole seconds. In a tie, a kill from outside is a likelier cause than an exit code.
    return pod.failed_at or EPOCH, pod.failure_reason == "Error", pod.name


def _obstacle(pod: Json, statuses: list[Json]) -> tuple[str, str]:
    scheduled = condition(pod, "PodScheduled")
    if not scheduled and scheduled.reason == "Unschedulable":
        fit = scheduled.message.partition(" preemption:")[0].partition(" no new claims")[0]
        return scheduled.reason, sentence(f"fits on no node: {fit}")
    if not scheduled and scheduled.reason:
        return scheduled.reason, sentence(f"is not scheduled: {scheduled.message}")
    for status in statuses:
        reason = text(status, "state", "waiting", "reason")
        if reason in _IMAGE_TROUBLE:
            return "ImagePullBackOff", sentence(f"cannot pull the image {text(status, 'image')}")
        if reason == "CrashLoopBackOff":
            return reason, f"keeps crashing ({integer(status, 'restartCount')} restarts)."
        if reason not in _STARTING:
            return reason, sentence(f"cannot start: {text(status, 'state', 'waiting', 'message') or reason}")
    return "", ""


def _failure(pod: Json, crash: Crash | None) -> tuple[str, str, datetime | None]:
    node = text(pod, "spec", "nodeName")
    where = f" on {node}" if node else ""
    if is_deleting(pod):
        disrupted = condition(pod, "DisruptionTarget")
        if disrupted and text(pod, "status", "phase") != "Succeeded":
            return disrupted.reason, sentence(f"was evicted{where}: {disrupted.message}"), disrupted.since
        if not (crash and crash.reason == "OOMKilled" and not crash.restarted):
            return "", "", None  # Any other exit may be its answer to being stopped.
    at = (
        (crash and crash.at)
        or condition(pod, "Ready").since
        or timestamp(pod, "metadata", "creationTimestamp")
    )
    failed = text(pod, "status", "phase") == "Failed"
    if failed and (reason := text(pod, "status", "reason")):
        what = "was evicted" if reason == "Evicted" else f"failed ({reason})"
        return reason, sentence(f"{what}{where}: {text(pod, 'status', 'message')}"), at
    if not crash or text(pod, "status", "phase") == "Succeeded":
        return "", "", None
    if crash.reason == "OOMKilled":
        return "OOMKilled", f"ran out of memory{_memory_limit(pod, crash.container)}{where}.", at
    return crash.reason or "Error", f"exited with code {crash.exit_code}{where}.", at


def _memory_limit(pod: Json, name: str) -> str:
    for container in mappings(pod, "spec", "initContainers") + mappings(pod, "spec", "containers"):
        limit = quantity_or_zero(mapping(container, "resources", "limits").get("memory"))
        if container.get("name") == name and limit:
            return f" (limit {describe_bytes(limit)})"
    return ""
