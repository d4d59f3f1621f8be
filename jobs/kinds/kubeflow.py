"""The jobs of Kubeflow's training operator and of its MPI operator."""

from collections.abc import Sequence

from jobs.formats.objects import Json, Path, text
from jobs.kinds.base import Role
from jobs.kinds.replicated import ReplicatedJob

GROUP = "kubeflow.org"


class KubeflowJob(ReplicatedJob):
    suspend_field = ("spec", "runPolicy", "suspend")
    name_label = "training.kubeflow.org/job-name"

    def pods_that_block_resume(self, job: Json) -> str:
        # The operator counts a pod that is still terminating as a failed replica.
        return f"{self.name_label}={text(job, 'metadata', 'name')}"

    def priority_fields(self, job: Json) -> list[Path]:
        return [("spec", "runPolicy", "schedulingPolicy", "priorityClass"), *super().priority_fields(job)]


class MPIJob(KubeflowJob):
    """Two operators ship a CRD of this name, one serving v1 and one v2beta1. A cluster has one of them."""

    def default_replicas(self, job: Json, role: str) -> int:
        return 0 if role.lower() == "worker" and _is_v2(job) else 1

    def is_queueable(self, job: Json) -> bool:
        return _is_v2(job)

    def deadline_field(self, job: Json) -> tuple[str, ...]:
        # v2beta1 copies it to a batch Job. The training operator sets no timer, so a quiet job overruns it.
        return ("spec", "runPolicy", "activeDeadlineSeconds") if _is_v2(job) else ()


class MXJob(KubeflowJob):
    def is_queueable(self, job: Json) -> bool:
        return False

    def assemble(self, roles: Sequence[Role]) -> Json:
        return {"jobMode": "MXTrain", **super().assemble(roles)}


def _is_v2(job: Json) -> bool:
    return text(job, "apiVersion").endswith("/v2beta1")


TF_JOB = KubeflowJob(GROUP, "TFJob", ("v1",), "tfReplicaSpecs")
PYTORCH_JOB = KubeflowJob(GROUP, "PyTorchJob", ("v1",), "pytorchReplicaSpecs")
MX_JOB = MXJob(GROUP, "MXJob", ("v1",), "mxReplicaSpecs")
XGBOOST_JOB = KubeflowJob(GROUP, "XGBoostJob", ("v1",), "xgbReplicaSpecs")
PADDLE_JOB = KubeflowJob(GROUP, "PaddleJob", ("v1",), "paddleReplicaSpecs")
JAX_JOB = KubeflowJob(GROUP, "JAXJob", ("v1",), "jaxReplicaSpecs")
MPI_JOB = MPIJob(GROUP, "MPIJob", ("v2beta1", "v1"), "mpiReplicaSpecs")

KINDS = (PYTORCH_JOB, TF_JOB, MPI_JOB, MX_JOB, XGBOOST_JOB, PADDLE_JOB, JAX_JOB)
