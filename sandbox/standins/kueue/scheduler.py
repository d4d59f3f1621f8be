"""Admits waiting Workloads by priority, then age, and preempts for them where the queue allows it."""

from collections import defaultdict

from jobs.formats.objects import Json, annotation, condition, integer, label, mappings, text
from sandbox.resources import CLUSTER_QUEUES, WORKLOADS
from sandbox.standins.kueue import queues, quota
from sandbox.standins.kueue.names import GATE_ANNOTATION, JOB_UID_LABEL
from sandbox.standins.kueue.workloads import holds_quota, is_stopped, is_waiting, queues_of
from sandbox.standins.status import set_condition, status_of
from sandbox.standins.store import Store, name_of


def schedule(store: Store) -> None:
    lines: defaultdict[str, list[Json]] = defaultdict(list)
    holders: defaultdict[str, list[Json]] = defaultdict(list)
    for workload in store.all(WORKLOADS):
        local, queue = queues_of(store, workload)
        requeued = condition(workload, "Requeued")
        if holds_quota(workload):
            holders[name_of(queue)].append(workload)
        elif not is_waiting(workload):
            continue
        elif gate := annotation(workload, GATE_ANNOTATION):
            _keep_waiting(store, workload, "AdmissionGated", f"Admission is gated by: {gate}")
        elif obstacle := _obstacle(store, workload, local, queue):
            _keep_waiting(store, workload, "Inadmissible", obstacle)
        elif requeued or not requeued.reason:
            lines[name_of(queue)].append(workload)
    for name, line in lines.items():
        # The sort is stable, so Workloads of the same second keep their order of arrival.
        line.sort(key=lambda workload: (-_priority(workload), workload["metadata"]["creationTimestamp"]))
        _serve(store, store.get(CLUSTER_QUEUES, name), line, holders[name])


def _obstacle(store: Store, workload: Json, local: Json, queue: Json) -> str:
    if not local or is_stopped(local):
        return _unusable("LocalQueue", text(workload, "spec", "queueName"), local)
    if not queue or queues.fault(store, queue):
        return _unusable("ClusterQueue", text(local, "spec", "clusterQueue"), queue)
    return ""


def _unusable(kind: str, name: str, queue: Json) -> str:
    return f"{kind} {name} is inactive" if queue else f"{kind} {name} doesn't exist"


def _serve(store: Store, queue: Json, line: list[Json], holders: list[Json]) -> None:
    used = quota.usage(holders)
    for workload in line:
        try:
            assignments = quota.assign(workload, queue, used)
        except quota.NoFit as no_fit:
            victims = _victims(workload, queue, holders)
            for victim in victims:
                _preempt(store, victim, workload, name_of(queue))
            pending = f". Pending the preemption of {len(victims)} workload(s)" if victims else ""
            _keep_waiting(store, workload, "Pending", f"{no_fit}{pending}")
            # Those behind it must not take the room that is being made.
            if victims or text(queue, "spec", "queueingStrategy") == "StrictFIFO":
                return
        else:
            holders.append(_admit(store, workload, name_of(queue), assignments))
            used = quota.usage(holders)


def _victims(workload: Json, queue: Json, holders: list[Json]) -> list[Json]:
    """As few as will do: those already leaving, then the lowest priority, then the latest admitted."""
    if text(queue, "spec", "preemption", "withinClusterQueue") in ("", "Never"):
        return []

    def fits_without(leaving: list[Json]) -> bool:
        try:
            quota.assign(workload, queue, quota.usage(held for held in holders if held not in leaving))
        except quota.NoFit:
            return False
        return True

    victims = [held for held in holders if _priority(held) < _priority(workload)]
    if not victims or not fits_without(victims):
        return []
    for spared in sorted(victims, key=_claim_to_stay):
        if fits_without(others := [victim for victim in victims if victim is not spared]):
            victims = others
    return victims


def _claim_to_stay(workload: Json) -> tuple[bool, int, float]:
    since = condition(workload, "QuotaReserved").since
    return bool(condition(workload, "Evicted")), -_priority(workload), since.timestamp() if since else 0


def _preempt(store: Store, victim: Json, winner: Json, queue: str) -> None:
    if condition(victim, "Evicted"):
        return
    message = (
        f"Preempted to accommodate a workload (UID: {winner['metadata']['uid']}, "
        f"JobUID: {label(winner, JOB_UID_LABEL)}) due to prioritization in the ClusterQueue; "
        f"preemptor path: /{queue}; preemptee path: /{queue}"
    )
    status = status_of(victim)
    set_condition(status, "Evicted", True, "Preempted", message)
    set_condition(status, "Preempted", True, "InClusterQueue", message)
    store.update_status(victim, status)


def _admit(store: Store, workload: Json, queue: str, assignments: list[Json]) -> Json:
    status = status_of(workload) | {"admission": {"clusterQueue": queue, "podSetAssignments": assignments}}
    status.pop("resourceRequests", None)
    set_condition(status, "QuotaReserved", True, "QuotaReserved", f"Quota reserved in ClusterQueue {queue}")
    set_condition(status, "Admitted", True, "Admitted", "The workload is admitted")
    for type_ in ("Evicted", "Preempted"):
        if past := condition(workload, type_):
            set_condition(status, type_, False, "QuotaReserved", f"Previously: {past.message}")
    return store.update_status(workload, status)


def _keep_waiting(store: Store, workload: Json, reason: str, message: str) -> None:
    if condition(workload, "QuotaReserved").message == message:
        return
    status = status_of(workload)
    status["resourceRequests"] = [
        {"name": text(pod_set, "name"), "resources": quota.spell_all(quota.requests(pod_set))}
        for pod_set in mappings(workload, "spec", "podSets")
    ]
    set_condition(status, "QuotaReserved", False, reason, message)
    store.update_status(workload, status)


def _priority(workload: Json) -> int:
    return integer(workload, "spec", "priority")
