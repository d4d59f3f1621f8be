"""Where each kind of job keeps its pod templates and its suspend field."""

import copy
from dataclasses import dataclass

from jobs.formats.objects import Json, dig, integer, mapping, text

REPLICA_SPECS = {
    "TFJob": "tfReplicaSpecs",
    "PyTorchJob": "pytorchReplicaSpecs",
    "XGBoostJob": "xgbReplicaSpecs",
    "PaddleJob": "paddleReplicaSpecs",
    "JAXJob": "jaxReplicaSpecs",
    "MXJob": "mxReplicaSpecs",
    "MPIJob": "mpiReplicaSpecs",
}
_ROLE_ORDER = ("launcher", "chief", "master", "scheduler", "server", "ps", "worker")


@dataclass(frozen=True)
class Role:
    title: str  # As the job spells it.
    count: int
    template: Json  # Part of the job, not a copy.
    restart_policy: str = ""

    @property
    def name(self) -> str:
        return self.title.lower()


def roles_of(job: Json) -> list[Role]:
    spec = mapping(job, "spec")
    if job["kind"] == "Job":
        parallelism = integer(spec, "parallelism", default=1)
        count = min(parallelism, integer(spec, "completions", default=parallelism))
        return [Role("main", count, mapping(spec, "template"))]
    roles = [
        Role(
            title, max(0, integer(r, "replicas", default=1)), mapping(r, "template"), text(r, "restartPolicy")
        )
        for title, r in mapping(spec, REPLICA_SPECS[job["kind"]]).items()
    ]
    return sorted(roles, key=lambda role: (*_ROLE_ORDER, role.name).index(role.name))


def is_suspended(job: Json) -> bool:
    return dig(run_policy(job), "suspend") is True


def run_policy(job: Json) -> Json:
    return mapping(job, "spec", *(["runPolicy"] if job["apiVersion"].startswith("kubeflow.org/") else []))


def with_suspend(job: Json, suspend: bool) -> Json:
    """A copy of the job's spec."""
    spec = copy.deepcopy(mapping(job, "spec"))
    if job["kind"] == "Job":
        return spec | {"suspend": suspend}
    return spec | {"runPolicy": mapping(spec, "runPolicy") | {"suspend": suspend}}
