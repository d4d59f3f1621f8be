"""The API collections that the sandbox uses."""

from typing import Any

from jobs.cluster import Client, Resource
from jobs.formats.objects import Json

NODES = Resource("", "v1", "nodes", "Node")
CONFIG_MAPS = Resource("", "v1", "configmaps", "ConfigMap")
JOBS = Resource("batch", "v1", "jobs", "Job")
CRON_JOBS = Resource("batch", "v1", "cronjobs", "CronJob")
PRIORITY_CLASSES = Resource("scheduling.k8s.io", "v1", "priorityclasses", "PriorityClass")
WEBHOOKS = Resource(
    "admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration"
)

TF_JOBS = Resource("kubeflow.org", "v1", "tfjobs", "TFJob")
PYTORCH_JOBS = Resource("kubeflow.org", "v1", "pytorchjobs", "PyTorchJob")
XGBOOST_JOBS = Resource("kubeflow.org", "v1", "xgboostjobs", "XGBoostJob")
PADDLE_JOBS = Resource("kubeflow.org", "v1", "paddlejobs", "PaddleJob")
JAX_JOBS = Resource("kubeflow.org", "v1", "jaxjobs", "JAXJob")
MX_JOBS = Resource("kubeflow.org", "v1", "mxjobs", "MXJob")
MPI_JOBS = Resource("kubeflow.org", "v2beta1", "mpijobs", "MPIJob")
TRAINING_JOBS = (TF_JOBS, PYTORCH_JOBS, XGBOOST_JOBS, PADDLE_JOBS, JAX_JOBS, MX_JOBS, MPI_JOBS)
KUBEDL_TF_JOBS = Resource("training.kubedl.io", "v1alpha1", "tfjobs", "TFJob")
CRONS = Resource("apps.kubedl.io", "v1alpha1", "crons", "Cron")

KUEUE = "kueue.x-k8s.io"
WORKLOADS = Resource(KUEUE, "v1beta2", "workloads", "Workload")
LOCAL_QUEUES = Resource(KUEUE, "v1beta2", "localqueues", "LocalQueue")
CLUSTER_QUEUES = Resource(KUEUE, "v1beta2", "clusterqueues", "ClusterQueue")
FLAVORS = Resource(KUEUE, "v1beta2", "resourceflavors", "ResourceFlavor")
WORKLOAD_PRIORITY_CLASSES = Resource(KUEUE, "v1beta2", "workloadpriorityclasses", "WorkloadPriorityClass")


def manifest(resource: Resource, name: str, namespace: str = "", **fields: Any) -> Json:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **fields.pop("metadata", {})}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, **fields}


def server_side_apply(client: Client, resource: Resource, obj: Json) -> None:
    """Creates or updates an object that has no namespace."""
    client.request(
        "PATCH",
        resource.path(name=obj["metadata"]["name"]),
        query={"fieldManager": "runyard-sandbox", "force": "true"},
        body=obj,
        headers={"Content-Type": "application/apply-patch+yaml"},
    )
