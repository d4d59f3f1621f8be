"""KubeDL's training jobs."""

from jobs.formats.objects import Json, Path, dig, mapping
from jobs.kinds.replicated import ReplicatedJob

_HOST_FIELDS: tuple[Path, ...] = (
    ("spec", "modelVersion", "storage", "localStorage"),
    ("spec", "cacheBackend"),
)
_NETWORK_MODE: Path = ("metadata", "annotations", "kubedl.io/network-mode")


class KubeDLJob(ReplicatedJob):
    name_label = "job-name"
    replaces_deleted_pods = True

    @property
    def label(self) -> str:
        return f"KubeDL {self.kind}"

    def run_policy(self) -> tuple[str, ...]:
        return ("spec", "runPolicy") if self.kind == "MPIJob" else ("spec",)

    def renew(self, job: Json, name: str) -> None:
        mapping(job, *self.run_policy()).pop("cronPolicy", None)  # It would create a second Cron.

    def why_not_suspend(self, job: Json) -> str:
        return "KubeDL jobs have no suspend field. Cancel the job and submit it again later."

    def priority_fields(self, job: Json) -> list[Path]:
        policies: list[Path] = [("spec", "schedulingPolicy"), ("spec", "runPolicy", "schedulingPolicy")]
        own = [(*policy, name) for policy in policies for name in ("priorityClassName", "priority")]
        return [*own, *super().priority_fields(job)]

    def host_access(self, job: Json) -> list[Path]:
        paths = [path for path in _HOST_FIELDS if dig(job, *path)]
        return [*paths, _NETWORK_MODE] if dig(job, *_NETWORK_MODE) == "host" else paths


KINDS = {
    kind: KubeDLJob("training.kubedl.io", kind, ("v1alpha1",), roles_field)
    for kind, roles_field in {
        "TFJob": "tfReplicaSpecs",
        "PyTorchJob": "pytorchReplicaSpecs",
        "XGBoostJob": "xgbReplicaSpecs",
        "MPIJob": "mpiReplicaSpecs",
        "XDLJob": "xdlReplicaSpecs",
        "MarsJob": "marsReplicaSpecs",
        "ElasticDLJob": "elasticdlReplicaSpecs",
    }.items()
}
