"""Kueue, v1beta1 and v1beta2."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from jobs.formats.objects import (
    Json,
    condition,
    dig,
    integer,
    label,
    mapping,
    mappings,
    nest,
    text,
    timestamp,
)
from jobs.formats.quantities import quantity_or_zero
from jobs.kinds.base import JobKind
from jobs.kinds.facts import ApiKind, State, Verdict, identity, is_deleting, sentence
from jobs.kinds.resources import resource_name
from jobs.queues.facts import EntryFacts, QueueFacts, Quota

GROUP = "kueue.x-k8s.io"
_VERSIONS = ("v1beta2", "v1beta1")
WORKLOAD = ApiKind(GROUP, "Workload", _VERSIONS)
LOCAL_QUEUE = ApiKind(GROUP, "LocalQueue", _VERSIONS)
CLUSTER_QUEUE = ApiKind(GROUP, "ClusterQueue", _VERSIONS)
PRIORITY_CLASS = ApiKind(GROUP, "WorkloadPriorityClass", _VERSIONS)

QUEUE_FIELD = ("metadata", "labels", f"{GROUP}/queue-name")
PRIORITY_FIELD = ("metadata", "labels", f"{GROUP}/priority-class")
# A new job with this annotation is not admitted. Kueue honours it from 0.19.
GATE_FIELD = ("metadata", "annotations", f"{GROUP}/admission-gated-by")
PAUSED_GATE = "runyard/paused"
_PLACEMENT = ("nodeSelector", "tolerations", "schedulingGates")
_ADDED_AT_ADMISSION = {
    "labels": [f"{GROUP}/{name}" for name in ("podset", "cluster-queue-name", "local-queue-name", "tas")],
    "annotations": [f"{GROUP}/workload"],
}
_JOB_UID = f"{GROUP}/job-uid"

_GAVE_UP = re.compile(r"(?:DeactivatedDueTo|InactiveWorkload)(.+)")
_SHORT = re.compile(r"insufficient unused quota for (\S+) in flavor (\S+), (\S+) more needed")
_TOO_BIG = re.compile(r"insufficient quota for (\S+) in flavor (\S+), [^>]*> maximum capacity \((\S+?)\)")
_MISSING = re.compile(r"(?:Local|Cluster)Queue (\S+) (?:doesn't exist|not found)")
_INACTIVE = re.compile(r"(?:Local|Cluster)Queue (\S+) is (?:inactive|stopped)")


def workloads_of(job_uid: str) -> str:
    """A label selector."""
    return f"{_JOB_UID}={job_uid}"


def job_uid(workload: Json) -> str:
    return text(workload, "metadata", "ownerReferences", 0, "uid") or label(workload, _JOB_UID)


def activation(active: bool) -> Json:
    """The Workload patch that pauses or resumes. Kueue would undo a change to the job's own suspend field."""
    return nest(("spec", "active"), active)


def is_active(workload: Json) -> bool:
    return dig(workload, "spec", "active") is not False


def starts_paused(job: Json) -> bool:
    return text(job, *GATE_FIELD) == PAUSED_GATE


def undo_admission(kind: JobKind, job: Json, placements: Json) -> None:
    """Takes out of a job what Kueue put in, which would tie a rerun to the same flavor."""
    mapping(job, *GATE_FIELD[:-1]).pop(GATE_FIELD[-1], None)
    for role in kind.roles(job):
        pod_set = label(role.template, f"{GROUP}/podset") or (
            "main" if "main" in placements else role.name.lower()
        )
        if pod_set in placements:
            for field in _PLACEMENT:
                role.pod_spec.pop(field, None)
            role.pod_spec.update(placements[pod_set])
        for part, keys in _ADDED_AT_ADMISSION.items():
            for key in keys:
                mapping(role.template, "metadata", part).pop(key, None)


def current(entries: Iterable[EntryFacts]) -> EntryFacts | None:
    """Editing a job can replace its Workload, and an elastic job has several."""
    return max(
        entries, key=lambda e: (e.deleted_at is None, bool(e.state), e.created_at, e.uid), default=None
    )


def read_workload(workload: Json) -> EntryFacts:
    common = identity(workload)
    verdict = _verdict(workload)
    queued = verdict is not None and verdict.state is State.QUEUED
    return EntryFacts(
        **common,
        queue=text(workload, "spec", "queueName"),
        priority=integer(workload, "spec", "priority"),
        priority_class=text(workload, "spec", "priorityClassRef", "name")
        or text(workload, "spec", "priorityClassName"),
        placements={
            text(each, "name"): {f: value for f in _PLACEMENT if (value := dig(each, "template", "spec", f))}
            for each in mappings(workload, "spec", "podSets")
        },
        in_line=queued
        and not is_deleting(workload)
        and not condition(workload, "QuotaReserved")
        and condition(workload, "QuotaReserved").reason != "AdmissionGated",
        in_line_since=_sent_to_the_back(workload) or common["created_at"],
        state=verdict.state if verdict else "",
        reason=verdict.reason if verdict else "",
        message=verdict.message if verdict else "",
        since=verdict.since if verdict else None,
    )


def _sent_to_the_back(workload: Json) -> datetime | None:
    evicted = condition(workload, "Evicted")
    return evicted.since if evicted and evicted.reason in ("AdmissionCheck", "PodsReadyTimeout") else None


def _verdict(workload: Json) -> Verdict | None:
    evicted, reserved = condition(workload, "Evicted"), condition(workload, "QuotaReserved")
    if condition(workload, "Finished"):
        return None  # The job's own outcome is the one to trust.
    if not is_active(workload):
        return _deactivated(workload)
    if (admitted := condition(workload, "Admitted")) and not evicted:
        return Verdict(
            State.PENDING, "Admitted", "Admitted by its queue, and about to start.", admitted.since
        )
    if reserved and not evicted:
        checks = [c for c in mappings(workload, "status", "admissionChecks") if c.get("state") != "Ready"]
        names = ", ".join(text(check, "name") for check in checks)
        words = f"Has quota, and waits for the admission check {names}: {text(checks, 0, 'message')}"
        return Verdict(State.QUEUED, "AdmissionCheck", sentence(words), reserved.since)
    reason, message = _why_waiting(
        "" if reserved or reserved.message == evicted.message else reserved.message
    )
    if evicted and evicted.reason == "Preempted":
        return Verdict(
            State.QUEUED, "Preempted", f"Preempted to make room for another job. {message}", evicted.since
        )
    if evicted and not reason and not evicted.reason.startswith(("Deactivated", "InactiveWorkload")):
        return Verdict(
            State.QUEUED, evicted.reason, sentence(f"Back in the queue: {evicted.message}"), evicted.since
        )
    requeued = condition(workload, "Requeued")
    since = requeued.since if requeued else timestamp(workload, "metadata", "creationTimestamp")
    return Verdict(State.QUEUED, reason, message, since)


def _deactivated(workload: Json) -> Verdict:
    evicted, target = condition(workload, "Evicted"), condition(workload, "DeactivationTarget")
    gave_up = _GAVE_UP.fullmatch(evicted.reason) if evicted else None
    if not target and not gave_up:
        # An earlier eviction stays on a Workload that is paused while it waits.
        fresh = evicted and evicted.reason == "Deactivated" and not condition(workload, "Requeued")
        return Verdict(State.SUSPENDED, since=evicted.since if fresh else None)
    cause = evicted if gave_up else target
    reason = gave_up[1] if gave_up else target.reason
    if reason == "MaximumExecutionTimeExceeded":
        limit = integer(workload, "spec", "maximumExecutionTimeSeconds")
        return Verdict(
            State.FAILED, reason, f"Stopped by its queue at its time limit of {limit:,} s.", cause.since
        )
    return Verdict(State.FAILED, reason, sentence(f"Its queue gave up on it: {cause.message}"), cause.since)


def _why_waiting(raw: str) -> tuple[str, str]:
    """Kueue's messages are no stable API, so one that is not recognised passes through."""
    # Quota that frees up in a flavor is no use to a job that is too big for that flavor anyway.
    hopeless = {too_big[2] for too_big in _TOO_BIG.finditer(raw)}
    if short := next((each for each in _SHORT.finditer(raw) if each[2] not in hopeless), None):
        return (
            "WaitingForQuota",
            f"Waiting for quota: needs {short[3]} more {resource_name(short[1])} ({short[2]}).",
        )
    if too_big := _TOO_BIG.search(raw):
        most = f"{too_big[3]} {resource_name(too_big[1])} ({too_big[2]})"
        return "ExceedsQuota", f"Can never fit: its queue gives at most {most}."
    if missing := _MISSING.search(raw):
        return "QueueMissing", f"The queue {missing[1]} does not exist."
    if inactive := _INACTIVE.search(raw):
        return "QueueInactive", f"The queue {inactive[1]} is held or inactive."
    if raw and not raw.startswith("The workload is deactivated"):
        return "Waiting", sentence(f"Waiting: {raw}")
    return "", "Waiting for its turn."


def read_queue(queue: Json) -> QueueFacts:
    active = condition(queue, "Active")
    stopped = {"Hold": "Held", "HoldAndDrain": "Draining"}.get(text(queue, "spec", "stopPolicy"))
    inactive = not active and bool(active.reason)
    return QueueFacts(
        **identity(queue),
        kind=text(queue, "kind"),
        parent=text(queue, "spec", "clusterQueue")
        or text(queue, "spec", "cohortName")
        or text(queue, "spec", "cohort"),
        state=stopped or ("Inactive" if inactive else "Open"),
        message=sentence(active.message) if inactive else "",
        waiting=integer(queue, "status", "pendingWorkloads"),
        admitted=integer(queue, "status", "admittedWorkloads"),
        quotas=_quotas(queue),
    )


def _quotas(queue: Json) -> list[Quota]:
    # Reservations, unlike usage, include jobs that hold quota while they wait for a check.
    used = _by_flavor(mappings(queue, "status", "flavorsReservation"))
    nominal = _by_flavor(
        [f for group in mappings(queue, "spec", "resourceGroups") for f in mappings(group, "flavors")]
    )

    def amount(source: dict[tuple[str, str], Json], key: tuple[str, str], field: str) -> float:
        return float(min(quantity_or_zero(source.get(key, {}).get(field)), Decimal("1e30")))

    return [
        Quota(
            flavor=key[0],
            resource=key[1],
            nominal=amount(nominal, key, "nominalQuota") if key in nominal else None,
            used=amount(used, key, "total"),
            borrowed=amount(used, key, "borrowed"),
        )
        for key in nominal | used
    ]


def _by_flavor(flavors: list[Json]) -> dict[tuple[str, str], Json]:
    return {
        (text(flavor, "name"), text(resource, "name")): resource
        for flavor in flavors
        for resource in mappings(flavor, "resources")
    }
