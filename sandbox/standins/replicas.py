"""What the Kubeflow operators and the MPI operator have in common."""

from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, condition, mapping, text
from sandbox.resources import manifest
from sandbox.standins.shapes import Role, run_policy
from sandbox.standins.status import set_condition, stamp
from sandbox.standins.store import Store, key_of, name_of, owned_by

PREFIX = "training.kubeflow.org"
# More than the nodes can hold. Without a limit, a slip of the finger would fill the API server with pods.
MAX_REPLICAS = 1000


def is_finished(job: Json) -> bool:
    return bool(condition(job, "Succeeded") or condition(job, "Failed"))


def phase_of(pod: Json) -> str:
    return text(pod, "status", "phase")


def pod_name(job: Json, role: Role, index: int) -> str:
    return f"{name_of(job)}-{role.name}-{index}"


def pod_template(job: Json, role: Role, restart_policy: str, labels: Json) -> Json:
    labels = {f"{PREFIX}/{key}": value for key, value in {"job-name": name_of(job), **labels}.items()}
    return {
        "metadata": {
            "labels": mapping(role.template, "metadata", "labels") | labels,
            "annotations": mapping(role.template, "metadata", "annotations"),
        },
        "spec": mapping(role.template, "spec") | {"restartPolicy": restart_policy},
    }


def scale(store: Store, job: Json, role: Role, template: Json, pods: list[Json]) -> None:
    """Creates the pods that a role lacks, and deletes those it has too many of."""
    wanted = {pod_name(job, role, index): index for index in range(min(role.count, MAX_REPLICAS))}
    for pod in pods:
        if wanted.pop(name_of(pod), None) is None:
            store.delete(pod)
    for name, index in wanted.items():
        labels = template["metadata"]["labels"] | {f"{PREFIX}/replica-index": str(index)}
        metadata = template["metadata"] | owned_by(job) | {"labels": labels}
        store.create(manifest(PODS, name, key_of(job)[0], metadata=metadata, spec=template["spec"]))


def counts(**numbers: int) -> Json:
    return {name: number for name, number in numbers.items() if number}


def finish(status: Json, outcome: str, reason: str, message: str) -> None:
    if running := condition({"status": status}, "Running"):
        set_condition(status, "Running", False, running.reason, running.message)
    set_condition(status, outcome, True, reason, message)
    status["completionTime"] = stamp()


def clean_up(store: Store, job: Json) -> None:
    policy = text(run_policy(job), "cleanPodPolicy")
    for pod in store.owned(PODS, job):
        if policy == "All" or (policy == "Running" and phase_of(pod) in ("Pending", "Running")):
            store.delete(pod)
