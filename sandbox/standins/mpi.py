"""The MPI operator, v2beta1: worker pods, and a launcher that the real Job controller runs."""

from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, condition, integer, mapping
from jobs.kinds.facts import is_deleting
from sandbox.resources import JOBS, MPI_JOBS, manifest
from sandbox.standins import replicas
from sandbox.standins.loop import Loop
from sandbox.standins.replicas import phase_of
from sandbox.standins.script import RUN_SECONDS, script_of
from sandbox.standins.shapes import Role, is_suspended, roles_of, with_suspend
from sandbox.standins.status import set_condition, stamp, status_of
from sandbox.standins.store import Store, key_of, name_of, owned_by

WORKER_LINGER_SECONDS = 5
_LAUNCHER_POLICY = ("backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished")


def register(loop: Loop) -> None:
    loop.control(MPI_JOBS, reconcile, owns=[PODS, JOBS])


def reconcile(store: Store, job: Json) -> None:
    roles = {role.name: role for role in roles_of(job)}
    if is_deleting(job) or "launcher" not in roles:
        return  # The real operator, too, gives an invalid job no status.
    if replicas.is_finished(job):
        replicas.clean_up(store, job)
        return
    launcher = next(iter(store.owned(JOBS, job)), None) or store.create(_launcher(job, roles["launcher"]))
    job = store.update_status(job, _status(store, job, launcher, roles.get("worker")))
    if replicas.is_finished(job):
        return
    store.update(launcher, spec=with_suspend(launcher, is_suspended(job)))
    if is_suspended(job):
        for pod in store.owned(PODS, job):
            store.delete(pod)
    elif worker := roles.get("worker"):
        replicas.scale(store, job, worker, _worker(job, worker, roles["launcher"]), store.owned(PODS, job))


def _launcher(job: Json, role: Role) -> Json:
    policy = mapping(job, "spec", "runPolicy")
    spec = {field: policy[field] for field in _LAUNCHER_POLICY if field in policy}
    spec |= {"suspend": is_suspended(job), "template": _template(job, role, "OnFailure")}
    metadata = {"labels": {"app": name_of(job)}, **owned_by(job)}
    return manifest(JOBS, f"{name_of(job)}-launcher", key_of(job)[0], metadata=metadata, spec=spec)


def _worker(job: Json, role: Role, launcher: Role) -> Json:
    template = _template(job, role, "Never")
    # Workers serve their launcher, so they must not end before it does.
    lifetime = {RUN_SECONDS: str(script_of(launcher.template).run_seconds + WORKER_LINGER_SECONDS)}
    template["metadata"]["annotations"] = lifetime | template["metadata"]["annotations"]
    return template


def _template(job: Json, role: Role, default_policy: str) -> Json:
    labels = {"operator-name": "mpi-operator", "job-role": role.name}
    return replicas.pod_template(job, role, role.restart_policy or default_policy, labels)


def _status(store: Store, job: Json, launcher: Json, worker: Role | None) -> Json:
    status, subject = status_of(job), f"MPIJob {'/'.join(key_of(job))}"
    phases = [phase_of(pod) for pod in store.owned(PODS, job) if not is_deleting(pod)]
    launching = integer(launcher, "status", "ready")
    status["replicaStatuses"] = {
        "Launcher": replicas.counts(
            active=launching,
            succeeded=integer(launcher, "status", "succeeded"),
            failed=integer(launcher, "status", "failed"),
        ),
        "Worker": replicas.counts(active=phases.count("Running"), failed=phases.count("Failed")),
    }
    set_condition(status, "Created", True, "MPIJobCreated", f"{subject} is created.")
    if is_suspended(job):
        set_condition(status, "Suspended", True, "MPIJobSuspended", "MPIJob suspended")
        set_condition(status, "Running", False, "MPIJobSuspended", f"{subject} is suspended.")
    elif condition(job, "Suspended"):
        set_condition(status, "Suspended", False, "MPIJobResumed", "MPIJob resumed")
        status["startTime"] = stamp()
    else:
        status.setdefault("startTime", stamp())

    if condition(launcher, "Complete"):
        _finish(status, "Succeeded", "MPIJobSucceeded", f"{subject} successfully completed.")
    elif failed := condition(launcher, "Failed"):
        # The operator appends the last pod's own reason and message, which are empty unless it was evicted.
        tails = ("/", ": ") if failed.reason == "BackoffLimitExceeded" else ("", "")
        _finish(status, "Failed", failed.reason + tails[0], failed.message + tails[1])
    elif launching and not is_suspended(job) and phases.count("Running") == (worker.count if worker else 0):
        set_condition(status, "Running", True, "MPIJobRunning", f"{subject} is running.")
    return status


def _finish(status: Json, outcome: str, reason: str, message: str) -> None:
    replicas.finish(status, outcome, reason, message)
    status["replicaStatuses"]["Worker"] = {}
