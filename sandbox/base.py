"""What every sandbox holds: nodes, and three teams with a queue each."""

from collections.abc import Iterator

from jobs.cluster import Client, ClusterError, Resource
from jobs.cluster.resource import NAMESPACES
from jobs.formats.objects import Json
from sandbox.resources import (
    CLUSTER_QUEUES,
    FLAVORS,
    LOCAL_QUEUES,
    NODES,
    PRIORITY_CLASSES,
    WORKLOAD_PRIORITY_CLASSES,
    manifest,
)

GPU = "nvidia.com/gpu"
QUEUE = "gpu"
FLAVOR = "a100"
GPU_QUOTAS = {"nlp": 16, "vision": 12, "speech": 8}
NODE_NAMES = tuple(f"gpu-{number}" for number in range(1, 7))
NODE_CAPACITY = {"cpu": "128", "memory": "1Ti", "ephemeral-storage": "4Ti", "pods": "110", GPU: "8"}
NODE_LABELS = {"nvidia.com/gpu.product": "NVIDIA-A100-SXM4-80GB"}
PLATFORM = "GKE"  # Whose labels the nodes carry.
_GKE_LABELS = {
    "gpu-5": {"cloud.google.com/gke-spot": "true"},
    "gpu-6": {"cloud.google.com/gke-flex-start": "true"},
}


def install(client: Client) -> None:
    """Creates what is missing, so that a queue that somebody has edited stays as they left it."""
    for resource, obj in _objects():
        try:
            client.create(resource, obj)
        except ClusterError as error:
            if error.reason != "AlreadyExists" and "being terminated" not in error.message:
                raise


def _objects() -> Iterator[tuple[Resource, Json]]:
    for name in NODE_NAMES:
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **NODE_LABELS}
        labels |= {"cloud.google.com/gke-accelerator": "nvidia-a100-80gb", **_GKE_LABELS.get(name, {})}
        yield NODES, manifest(NODES, name, metadata={"labels": labels})
    yield FLAVORS, manifest(FLAVORS, FLAVOR, spec={"nodeLabels": NODE_LABELS})
    for resource, name, value, description in (
        (WORKLOAD_PRIORITY_CLASSES, "low", 100, "Sweeps and other work that can wait"),
        (WORKLOAD_PRIORITY_CLASSES, "normal", 1000, "Everyday training"),
        (WORKLOAD_PRIORITY_CLASSES, "high", 10000, "Releases and deadlines"),
        (PRIORITY_CLASSES, "batch-low", 100, "Pods that can wait"),
        (PRIORITY_CLASSES, "batch-high", 10000, "Pods that may displace others from a full node"),
    ):
        yield resource, manifest(resource, name, value=value, description=description)
    for team, gpus in GPU_QUOTAS.items():
        yield NAMESPACES, manifest(NAMESPACES, team)
        yield CLUSTER_QUEUES, cluster_queue(team, gpus, preempts=team == "speech")
        spec = {"clusterQueue": team, "stopPolicy": "None"}
        yield LOCAL_QUEUES, manifest(LOCAL_QUEUES, QUEUE, team, spec=spec)


def cluster_queue(name: str, gpus: int, *, preempts: bool) -> Json:
    quotas = {"cpu": str(16 * gpus), "memory": f"{120 * gpus}Gi", GPU: str(gpus)}
    flavor = {
        "name": FLAVOR,
        "resources": [{"name": r, "nominalQuota": q, "borrowingLimit": "0"} for r, q in quotas.items()],
    }
    spec = {
        "cohortName": "research",  # The stand-in cannot borrow, hence the limit of 0.
        "namespaceSelector": {},
        "queueingStrategy": "BestEffortFIFO",
        "stopPolicy": "None",
        "preemption": {"withinClusterQueue": "LowerPriority" if preempts else "Never"},
        "resourceGroups": [{"coveredResources": list(quotas), "flavors": [flavor]}],
    }
    return manifest(CLUSTER_QUEUES, name, spec=spec)
