"""The jobs of Kubeflow's training operator and of its MPI operator."""

from jobs.formats.objects import Json, Path, text
from jobs.kinds.replicated import ReplicatedJob

GROUP = "kubeflow.org"


class KubeflowJob(ReplicatedJob):
    suspend_field = ("spec", "runPolicy", "suspend")

    def pods_that_block_resume(self, job: Json) -> str:
        # The operator counts a pod that is still terminating as a failed replica.
        return f"training.kubeflow.org/job-name={text(job, 'metadata', 'name')}"

    def priority_fields(self, job: Json) -> list[Path]:
        return [("spec", "runPolicy", "schedulingPolicy", "priorityClass"), *super().priority_fields(job)]


class MPIJob(KubeflowJob):
    """Two operators ship a CRD of this name, one serving v1 and one v2beta1. A cluster has one of them."""

    def default_replicas(self, job: Json, role: str) -> int:
        return 0 if role.lower() == "worker" and text(job, "apiVersion").endswith("/v2beta1") else 1


TF_JOB = KubeflowJob(GROUP, "TFJob", ("v1",), "tfReplicaSpecs")
PYTORCH_JOB = KubeflowJob(GROUP, "PyTorchJob", ("v1",), "pytorchReplicaSpecs")
MX_JOB = KubeflowJob(GROUP, "MXJob", ("v1",), "mxReplicaSpecs")
XGBOOST_JOB = KubeflowJob(GROUP, "XGBoostJob", ("v1",), "xgbReplicaSpecs")
PADDLE_JOB = KubeflowJob(GROUP, "PaddleJob", ("v1",), "paddleReplicaSpecs")
JAX_JOB = KubeflowJob(GROUP, "JAXJob", ("v1",), "jaxReplicaSpecs")
MPI_JOB = MPIJob(GROUP, "MPIJob", ("v2beta1", "v1"), "mpiReplicaSpecs")

KINDS = (PYTORCH_JOB, TF_JOB, MPI_JOB, MX_JOB, XGBOOST_JOB, PADDLE_JOB, JAX_JOB)
