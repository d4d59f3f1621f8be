"""Gives each queued job a Workload, and starts and stops the job as the Workload says."""

import copy
import hashlib

from jobs.formats.objects import Json, annotation, condition, integer, label, mapping, mappings, text
from jobs.kinds.facts import is_deleting
from jobs.kinds.resources import pod_requests
from sandbox.resources import PRIORITY_CLASSES, WORKLOAD_PRIORITY_CLASSES, WORKLOADS, manifest
from sandbox.standins.kueue import placement, workloads
from sandbox.standins.kueue.names import (
    GATE_ANNOTATION,
    JOB_UID_LABEL,
    PRIORITY_LABEL,
    QUEUE_LABEL,
    TIME_LIMIT_LABEL,
)
from sandbox.standins.shapes import is_suspended, roles_of, with_suspend
from sandbox.standins.status import set_condition, status_of
from sandbox.standins.store import Store, key_of, name_of, owned_by


def reconcile(store: Store, job: Json) -> None:
    workload = next(iter(store.owned(WORKLOADS, job)), {})
    if not label(job, QUEUE_LABEL) or is_deleting(job) or condition(workload, "Finished"):
        return
    if outcome := _outcome(job):
        if workload:
            status = status_of(workload)
            set_condition(status, "Finished", True, *outcome)
            store.update_status(workload, status)
        return
    priority = _priority(store, job)
    if priority is None:
        return  # With an unknown class, Kueue neither starts nor stops a job.
    if not workload:
        store.create(_workload(_stop(store, job, workload), priority))
    elif _sizes(_pod_sets(job)) != _sizes(mappings(workload, "spec", "podSets")):
        _stop(store, job, workload)
        store.delete(workload)
    else:
        _obey(store, job, _report_pods(store, job, _follow_labels(store, job, workload, priority)))


def _obey(store: Store, job: Json, workload: Json) -> None:
    if condition(workload, "Admitted") and not condition(workload, "Evicted"):
        if is_suspended(job):  # Whoever suspended it.
            store.update(job, spec=placement.admitted_spec(store, job, workload))
        return
    job = _stop(store, job, workload)
    if condition(workload, "QuotaReserved") and not _count(job, "active"):
        workloads.release(store, workload)


def _stop(store: Store, job: Json, workload: Json) -> Json:
    job = store.update(job, spec=with_suspend(job, True))
    if job["kind"] == "Job":
        # The template of a batch Job can change only while it has no start time.
        job = store.update_status(job, {k: v for k, v in status_of(job).items() if k != "startTime"})
    return store.update(job, spec=placement.restored_spec(job, workload))


def _follow_labels(store: Store, job: Json, workload: Json, priority: Json) -> Json:
    spec, reserved = dict(workload["spec"]), condition(workload, "QuotaReserved")
    source = mapping(spec, "priorityClassRef")
    # A label cannot replace a pod PriorityClass, or give a class to a Workload that holds quota without one.
    follows = source.get("kind") == WORKLOAD_PRIORITY_CLASSES.kind or not (source or reserved)
    if follows and label(job, PRIORITY_LABEL) not in ("", source.get("name")):
        spec |= priority
    if not reserved:
        spec.pop("maximumExecutionTimeSeconds", None)
        spec |= _time_limit(job)
        if not condition(workload, "Evicted"):  # Kueue does not get this far with an evicted Workload.
            spec["queueName"] = label(job, QUEUE_LABEL)
    metadata = copy.deepcopy(workload["metadata"])
    if not annotation(job, GATE_ANNOTATION):
        mapping(metadata, "annotations").pop(GATE_ANNOTATION, None)
    return store.update(workload, spec=spec, metadata=metadata)


def _report_pods(store: Store, job: Json, workload: Json) -> Json:
    status, before = status_of(workload), condition(workload, "PodsReady")
    up = _count(job, "ready" if job["kind"] == "Job" else "active") + _count(job, "succeeded")
    if condition(workload, "Admitted") and up >= sum(role.count for role in roles_of(job)):
        reason = "Recovered" if before.reason in ("WaitForRecovery", "Recovered") else "Started"
        set_condition(
            status, "PodsReady", True, reason, "All pods reached readiness and the workload is running"
        )
    elif condition(workload, "Admitted") and (before or before.reason == "WaitForRecovery"):
        set_condition(
            status, "PodsReady", False, "WaitForRecovery", "At least one pod has failed, waiting for recovery"
        )
    else:
        set_condition(status, "PodsReady", False, "WaitForStart", "Not all pods are ready or succeeded")
    return store.update_status(workload, status)


def _workload(job: Json, priority: Json) -> Json:
    uid = job["metadata"]["uid"]
    name = f"{job['kind'].lower()}-{name_of(job)}"[:247] + "-" + hashlib.sha256(uid.encode()).hexdigest()[:5]
    metadata = {"labels": {JOB_UID_LABEL: uid}, **owned_by(job)}
    if gate := annotation(job, GATE_ANNOTATION):
        metadata["annotations"] = {GATE_ANNOTATION: gate}
    spec = {"active": True, "queueName": label(job, QUEUE_LABEL), "podSets": _pod_sets(job)}
    return manifest(
        WORKLOADS, name, key_of(job)[0], metadata=metadata, spec=spec | priority | _time_limit(job)
    )


def _priority(store: Store, job: Json) -> Json | None:
    """The Workload's priority fields, or None if the job names a class that does not exist."""
    if name := label(job, PRIORITY_LABEL):
        resource = WORKLOAD_PRIORITY_CLASSES
    else:
        resource = PRIORITY_CLASSES
        names = [
            text(job, "spec", "runPolicy", "schedulingPolicy", "priorityClass"),
            *(text(role.template, "spec", "priorityClassName") for role in roles_of(job)),
            *(name_of(found) for found in store.all(resource) if found.get("globalDefault")),
        ]
        if not (name := next(filter(None, names), "")):
            return {"priority": 0}
    if not (found := store.get(resource, name)):
        return None
    reference = {"group": resource.group, "kind": resource.kind, "name": name}
    return {"priority": integer(found, "value"), "priorityClassRef": reference}


def _time_limit(job: Json) -> Json:
    limit = label(job, TIME_LIMIT_LABEL)
    return {"maximumExecutionTimeSeconds": int(limit)} if limit else {}


def _pod_sets(job: Json) -> list[Json]:
    return [{"name": role.name, "count": role.count, "template": role.template} for role in roles_of(job)]


def _sizes(pod_sets: list[Json]) -> list[object]:
    return [(s["name"], s["count"], pod_requests(mapping(s, "template", "spec"))) for s in pod_sets]


def _outcome(job: Json) -> tuple[str, str] | None:
    for type_, reason in (("Complete", "Succeeded"), ("Succeeded", "Succeeded"), ("Failed", "Failed")):
        if found := condition(job, type_):
            return reason, found.message
    return None


def _count(job: Json, counter: str) -> int:
    tallies = [mapping(job, "status"), *mapping(job, "status", "replicaStatuses").values()]
    return sum(integer(tally, counter) for tally in tallies)
