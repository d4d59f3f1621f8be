"""Where someone can submit, and small manifests that would run there."""

from jobs.formats import manifests
from jobs.formats.objects import Json, put
from jobs.kinds import batch, kubeflow
from jobs.models import Access, KindStatus, PriorityClass, Queue, SyncState, Tally
from jobs.queues import kueue


def namespaces(access: Access) -> list[str]:
    """Those with a queue or a job, and those granted by name."""
    known = {
        *Queue.objects.visible_to(access).values_list("namespace", flat=True),
        *Tally.objects.visible_to(access).values_list("namespace", flat=True).distinct(),
        *(right.namespace for right in access.rights),
    }
    return sorted(name for name in known - {"", "*"} if access.can_submit(name))


def examples(access: Access, allowed: list[str]) -> dict[str, str]:
    """YAML by kind, for the least busy of the queues that may be used."""
    queues = Queue.objects.visible_to(access).filter(namespace__in=allowed, state="Open")
    queue = queues.order_by("waiting", "admitted", "namespace").first()
    metadata: Json = {"metadata": {"generateName": "hello-"}}
    if queue:
        metadata["metadata"]["namespace"] = queue.namespace
        put(metadata, kueue.QUEUE_FIELD, queue.name)
        classes = PriorityClass.objects.visible_to(access).filter(source=kueue.PRIORITY_CLASS.key)
        # Kueue cannot change the priority of a job that was admitted with no class.
        if lowest := classes.order_by("value").first():
            put(metadata, kueue.PRIORITY_FIELD, lowest.name)
    synced = KindStatus.objects.filter(cluster__in=access.clusters, state=SyncState.SYNCED)
    installed = set(synced.values_list("source", flat=True))
    replica = {"replicas": 1, "restartPolicy": "Never", "template": _pod("pytorch")}
    specs = {
        batch.JOB: {"backoffLimit": 0, "template": _pod("train", restartPolicy="Never")},
        kubeflow.PYTORCH_JOB: {kubeflow.PYTORCH_JOB.roles_field: {"Master": replica, "Worker": replica}},
    }
    return {
        kind.kind: manifests.dump(
            {"apiVersion": f"{kind.group}/{kind.versions[0]}", "kind": kind.kind, **metadata, "spec": spec}
        )
        for kind, spec in specs.items()
        if kind.key in installed
    }


def _pod(container: str, **spec: str) -> Json:
    train = {
        "name": container,
        "image": "pytorch/pytorch:2.7.0-cuda12.8-cudnn9-runtime",
        "command": ["python", "-c", "import torch; print(torch.cuda.get_device_name())"],
        "resources": {"limits": {"nvidia.com/gpu": 1}},
    }
    return {"spec": {**spec, "containers": [train]}}
