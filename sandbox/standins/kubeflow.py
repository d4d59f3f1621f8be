"""The Kubeflow v1 operators, which here also run KubeDL's TFJob."""

import time

from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, condition, integer, label, mappings, text
from jobs.kinds.facts import is_deleting
from sandbox.resources import KUBEDL_TF_JOBS, MPI_JOBS, TRAINING_JOBS
from sandbox.standins import replicas
from sandbox.standins.loop import Loop
from sandbox.standins.replicas import PREFIX, phase_of
from sandbox.standins.shapes import Role, is_suspended, roles_of, run_policy
from sandbox.standins.status import drop_condition, seconds, set_condition, stamp, status_of
from sandbox.standins.store import Store, key_of, name_of


def register(loop: Loop) -> None:
    for resource in (*TRAINING_JOBS, KUBEDL_TF_JOBS):
        if resource != MPI_JOBS:
            loop.control(resource, reconcile, owns=[PODS])


def reconcile(store: Store, job: Json) -> float | None:
    if is_deleting(job):
        return None
    if replicas.is_finished(job):
        replicas.clean_up(store, job)
        return _expire(store, job)
    status = status_of(job)
    _announce(job, status, "Created", True, "Created")
    if is_suspended(job):
        _suspend(store, job, status)
        return None
    if condition(job, "Suspended"):
        _announce(job, status, "Suspended", False, "Resumed")
        status["startTime"] = stamp()
    status.setdefault("startTime", stamp())
    pods = {role.name: _pods_of(store, job, role) for role in roles_of(job)}
    _judge(job, status, pods)
    job = store.update_status(job, status)
    if not replicas.is_finished(job):
        for role in roles_of(job):
            _keep_up(store, job, role, pods[role.name])
    return None


def _suspend(store: Store, job: Json, status: Json) -> None:
    for pod in store.owned(PODS, job):
        store.delete(pod)
    if condition(job, "Running"):
        _announce(job, status, "Running", False, "Suspended")
    _announce(job, status, "Suspended", True, "Suspended")
    if "replicaStatuses" in status:
        status["replicaStatuses"] = {role.title: {} for role in roles_of(job)}
    store.update_status(job, status)


def _judge(job: Json, status: Json, pods: dict[str, list[Json]]) -> None:
    kind, roles = job["kind"], roles_of(job)
    status["replicaStatuses"] = tally = {role.title: _tally(pods[role.name]) for role in roles}
    if excess := _limit_passed(job, status, pods):
        return _finish(job, status, "Failed", f"Job {name_of(job)} has failed because {excess}")
    leader = next((role for role in roles if role.name in ("chief", "master", "worker") and role.count), None)
    failing = [role for role in roles if "failed" in tally[role.title]]
    for role in failing:
        cause = f"because {tally[role.title]['failed']} {role.title} replica(s) failed."
        if not all(_may_retry(job, role, pod) for pod in pods[role.name] if _has_failed(pod)):
            verb = "has" if kind == "TFJob" else "is"
            return _finish(job, status, "Failed", f"{_subject(job)} {verb} failed {cause}")
        drop_condition(status, "Running")
        set_condition(
            status, "Restarting", True, f"{kind}Restarting", f"{_subject(job)} is restarting {cause}"
        )
    if leader and _has_succeeded(job, leader, pods[leader.name]):
        verb = "" if kind == "TFJob" else "is "
        _finish(job, status, "Succeeded", f"{_subject(job)} {verb}successfully completed.")
        for role in roles:
            done = tally[role.title].pop("active", 0) + tally[role.title].get("succeeded", 0)
            tally[role.title] |= replicas.counts(succeeded=done)
    elif leader and "active" in tally[leader.title] and not failing:
        drop_condition(status, "Restarting")
        set_condition(status, "Running", True, f"{kind}Running", f"{_subject(job)} is running.")
    return None


def _limit_passed(job: Json, status: Json, pods: dict[str, list[Json]]) -> str:
    policy = run_policy(job)
    running = [pod for group in pods.values() for pod in group if phase_of(pod) == "Running"]
    restarts = sum(c["restartCount"] for pod in running for c in mappings(pod, "status", "containerStatuses"))
    if restarts and 0 <= integer(policy, "backoffLimit", default=-1) <= restarts:
        return "it has reached the specified backoff limit"
    # Like the real operators, set no timer: a quiet job overruns its deadline.
    elapsed = time.time() - seconds(status, "startTime")
    if 0 <= integer(policy, "activeDeadlineSeconds", default=-1) <= elapsed:
        return "it was active longer than specified deadline"
    return ""


def _has_succeeded(job: Json, leader: Role, pods: list[Json]) -> bool:
    done = {name_of(pod) for pod in pods if phase_of(pod) == "Succeeded"}
    if job["kind"] == "TFJob" and text(job, "spec", "successPolicy") != "AllWorkers":
        return replicas.pod_name(job, leader, 0) in done
    return len(done) >= leader.count


def _has_failed(pod: Json) -> bool:
    # Counting a pod that is still stopping is what fails a job that is resumed too soon.
    return phase_of(pod) == "Failed" or (phase_of(pod) == "Running" and is_deleting(pod))


def _may_retry(job: Json, role: Role, pod: Json) -> bool:
    policy = _restart_policy(job, role)
    code = integer(pod, "status", "containerStatuses", 0, "state", "terminated", "exitCode", default=128)
    return policy != "Never" and (policy != "ExitCode" or code >= 128)


def _tally(pods: list[Json]) -> Json:
    return replicas.counts(
        active=sum(phase_of(pod) == "Running" and not is_deleting(pod) for pod in pods),
        succeeded=sum(phase_of(pod) == "Succeeded" for pod in pods),
        failed=sum(map(_has_failed, pods)),
    )


def _keep_up(store: Store, job: Json, role: Role, pods: list[Json]) -> None:
    for pod in filter(_has_failed, pods):
        store.delete(pod)
    labels = {"operator-name": f"{job['kind'].lower()}-controller", "replica-type": role.name}
    if role.name in ("chief", "master"):
        labels["job-role"] = "master"
    policy = _restart_policy(job, role).replace("ExitCode", "Never")
    replicas.scale(store, job, role, replicas.pod_template(job, role, policy, labels), pods)


def _expire(store: Store, job: Json) -> float | None:
    ttl = integer(run_policy(job), "ttlSecondsAfterFinished", default=-1)
    if ttl < 0 or is_suspended(job):
        return None
    if time.time() < (due := seconds(job, "status", "completionTime") + ttl):
        return due
    store.delete(job)
    return None


def _pods_of(store: Store, job: Json, role: Role) -> list[Json]:
    return [pod for pod in store.owned(PODS, job) if label(pod, f"{PREFIX}/replica-type") == role.name]


def _restart_policy(job: Json, role: Role) -> str:
    return role.restart_policy or ("OnFailure" if job["kind"] in ("PyTorchJob", "PaddleJob") else "Never")


def _finish(job: Json, status: Json, outcome: str, message: str) -> None:
    replicas.finish(status, outcome, job["kind"] + outcome, message)


def _announce(job: Json, status: Json, type_: str, holds: bool, event: str) -> None:
    set_condition(
        status, type_, holds, job["kind"] + event, f"{job['kind']} {name_of(job)} is {event.lower()}."
    )


def _subject(job: Json) -> str:
    return f"{job['kind']} {'/'.join(key_of(job)) if job['kind'] == 'TFJob' else name_of(job)}"
