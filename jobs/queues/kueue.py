"""Kueue, v1beta1 and v1beta2: its kinds, its marks on a job, and its Workloads."""

import re
from collections.abc import Iterable
from datetime import datetime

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
from jobs.kinds.base import JobKind
from jobs.kinds.facts import ApiKind, State, Verdict, identity, is_deleting, sentence
from jobs.kinds.resources import gpus_in, pod_requests, resource_name
from jobs.queues.facts import HOPELESS, Amounts, EntryFacts, System, amount

GROUP = "kueue.x-k8s.io"
_VERSIONS = ("v1beta2", "v1beta1")
WORKLOAD = ApiKind(GROUP, "Workload", _VERSIONS)
LOCAL_QUEUE = ApiKind(GROUP, "LocalQueue", _VERSIONS)
CLUSTER_QUEUE = ApiKind(GROUP, "ClusterQueue", _VERSIONS)
COHORT = ApiKind(GROUP, "Cohort", _VERSIONS)
VISIBILITY = ApiKind(f"visibility.{GROUP}", "ClusterQueue", _VERSIONS)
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
_ASKED = re.compile(r"request \((\S+?)\) > maximum")
_PREEMPTOR = re.compile(r"JobUID: ([-\w]+)")
_LASTING = {
    r"resource (\S+) unavailable in ClusterQueue": ("ExceedsQuota", "Can never fit: its queue has no {}."),
    r"doesn't match ClusterQueue selector": (
        "NamespaceNotAllowed",
        "Its queue does not take jobs of this namespace.",
    ),
    r"resources validation failed|satisfy LimitRange": (
        "InvalidRequests",
        "Its namespace does not allow what its pods ask for.",
    ),
    r"^(?!.*(?:insufficient|topology)).*(?:untolerated taint|doesn't match node affinity)": (
        "NoMatchingFlavor",
        "Can never fit: its node selector or tolerations suit no flavor of its queue.",
    ),
}
_ITS_TURN = "", "Waiting for its turn."
_MISSING = re.compile(r"(?:Local|Cluster)Queue (\S+) (?:doesn't exist|not found|is terminating or missing)")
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
    requests, reserved = _requests(workload), condition(workload, "QuotaReserved")
    holds, preempted = reserved and not condition(workload, "Finished"), condition(workload, "Preempted")
    winner = _PREEMPTOR.search(preempted.message) if preempted else None
    return EntryFacts(
        **common,
        system=System.KUEUE,
        requests=requests,
        gpus=gpus_in(requests),
        limit_seconds=integer(workload, "spec", "maximumExecutionTimeSeconds"),
        held_in=text(workload, "status", "admission", "clusterQueue") if holds else "",
        flavors=_flavors(workload),
        roles=len(mappings(workload, "spec", "podSets")),
        divisible=any("minCount" in pods for pods in mappings(workload, "spec", "podSets")),
        held_since=reserved.since if holds else None,
        preempted_by=winner[1] if winner else "",
        preempted_at=requeued.since
        if (requeued := condition(workload, "Requeued")).reason == "Preempted"
        else None,
        raw_message=reserved.message[:2000] if queued else "",
        queue=text(workload, "spec", "queueName"),
        priority=integer(workload, "spec", "priority"),
        priority_class=text(workload, "spec", "priorityClassRef", "name")
        or text(workload, "spec", "priorityClassName"),
        placements={
            text(each, "name"): {f: value for f in _PLACEMENT if (value := dig(each, "template", "spec", f))}
            for each in mappings(workload, "spec", "podSets")
        },
        in_line=queued and not is_deleting(workload) and not reserved and reserved.reason != "AdmissionGated",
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
    if evicted and evicted.reason == "Preempted" and reason not in HOPELESS:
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


def flavors_awaited(raw: str) -> set[str]:
    """Those in which, by Kueue's message, freed quota would let the job in."""
    return {short[2] for short in _SHORT.finditer(raw)} - {too_big[2] for too_big in _TOO_BIG.finditer(raw)}


def _why_waiting(raw: str) -> tuple[str, str]:
    """Kueue's messages are no stable API, so one that is not recognised passes through."""
    if not raw:
        return _ITS_TURN
    awaited = flavors_awaited(raw)
    if short := next((each for each in _SHORT.finditer(raw) if each[2] in awaited), None):
        return (
            "WaitingForQuota",
            f"Waiting for quota: needs {short[3]} more {resource_name(short[1])} ({short[2]}).",
        )
    if (too_big := _TOO_BIG.search(raw)) and "topology" not in raw:
        asked = asks[1] if (asks := _ASKED.search(too_big[0])) and "requests (0)" in too_big[0] else "more"
        what = f"{asked} {resource_name(too_big[1])} ({too_big[2]})"
        return "ExceedsQuota", f"Can never fit: it asks for {what}, and its queue gives at most {too_big[3]}."
    for pattern, (reason, words) in _LASTING.items():
        if lasting := re.search(pattern, raw[:2000]):
            return reason, words.format(*lasting.groups())
    if missing := _MISSING.search(raw):
        return "QueueMissing", f"The queue {missing[1]} does not exist."
    if inactive := _INACTIVE.search(raw):
        return "QueueInactive", f"The queue {inactive[1]} is held or inactive."
    if not raw.startswith("The workload is deactivated"):
        return "Waiting", sentence(f"Waiting: {raw}")
    return _ITS_TURN


def _requests(workload: Json) -> Amounts:
    """Kueue's own totals where it gives them, since those include the namespace's defaults."""
    assigned = mappings(workload, "status", "admission", "podSetAssignments")
    totals = [mapping(each, "resourceUsage") for each in assigned] or [
        mapping(each, "resources") for each in mappings(workload, "status", "resourceRequests")
    ]
    if not any(totals):
        totals = [
            {
                name: each * integer(pods, "count", default=1)
                for name, each in pod_requests(mapping(pods, "template", "spec")).items()
            }
            for pods in mappings(workload, "spec", "podSets")
        ]
    summed: Amounts = {}
    for total in totals:
        for name, quantity in total.items():
            summed[name] = summed.get(name, 0) + amount(quantity)
    return dict(sorted(summed.items()))


def _flavors(workload: Json) -> dict[str, list[str]]:
    chosen = [
        mapping(each, "flavors") for each in mappings(workload, "status", "admission", "podSetAssignments")
    ]
    return {
        name: sorted({text(each, name) for each in chosen} - {""}) for name in sorted(set().union(*chosen))
    }
