"""KubeDL's training jobs."""

from jobs.formats.objects import Json, Path, dig
from jobs.kinds.replicated import ReplicatedJob

_HOST_FIELDS: tuple[Path, ...] = (
    ("spec", "modelVersion", "storage", "localStorage"),
    ("spec", "cacheBackend"),
)
_NETWORK_MODE: Path = ("metadata", "annotations", "kubedl.io/network-mode")


class KubeDLJob(ReplicatedJob):
    def why_not_suspend(self, job: Json) -> str:
        return "KubeDL jobs have no suspend field. Cancel the job and submit it again later."

    def priority_fields(self, job: Json) -> list[Path]:
        policies: list[Path] = [("spec", "schedulingPolicy"), ("spec", "runPolicy", "schedulingPolicy")]
        own = [(*policy, name) for policy in policies for name in ("priorityClassName", "priority")]
        return [*own, *super().priority_fields(job)]

    def host_access(self, job: Json) -> list[Path]:
        paths = [path for path in _HOST_FIELDS if dig(job, *path)]
        return [*paths, _NETWORK_MODE] if dig(job, *_NETWORK_MODE) == "host" else paths


KINDS = tuple(
    KubeDLJob("training.kubedl.io", kind, ("v1alpha1",), roles_field)
    for kind, roles_field in {
        "TFJob": "tfReplicaSpecs",
        "PyTorchJob": "pytorchReplicaSpecs",
        "XGBoostJob": "xgbReplicaSpecs",
        "MPIJob": "mpiReplicaSpecs",
        "XDLJob": "xdlReplicaSpecs",
        "MarsJob": "marsReplicaSpecs",
        "ElasticDLJob": "elasticdlReplicaSpecs",
    }.items()
)
