"""Valid objects by default, so that a test states only what matters to it."""

import uuid

from jobs.formats.objects import put
from jobs.queues import kueue

CREATED = "2027-01-01T10:00:00Z"


def template(container="train", gpus=1, seconds=600, stop_seconds=0, outcome="succeed", **spec):
    simulated = {"run-seconds": seconds, "stop-seconds": stop_seconds, "outcome": outcome}
    train = {
        "name": container,
        "image": "trainer:1",
        "env": [{"name": "API_KEY", "value": "hunter2"}],
        "resources": {"limits": {"nvidia.com/gpu": gpus}},
    }
    return {
        "metadata": {
            "annotations": {f"sandbox.runyard/{key}": str(value) for key, value in simulated.items()}
        },
        "spec": {"restartPolicy": "Never", "containers": [train], **spec},
    }


def _object(api_version, kind, name, namespace, spec, queue="", priority="", owner=""):
    obj = {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    }
    fields = {
        kueue.QUEUE_FIELD: queue,
        kueue.PRIORITY_FIELD: priority,
        ("metadata", "annotations", "runyard/owner"): owner,
    }
    for path, value in fields.items():
        if value:
            put(obj, path, value)
    return obj


def job(name="train", namespace="speech", *, queue="", priority="", owner="", suspend=False, **pod):
    spec = {"backoffLimit": 0, "suspend": suspend, "template": template(**pod)}
    return _object("batch/v1", "Job", name, namespace, spec, queue, priority, owner)


def pytorch_job(name="torch", namespace="speech", *, group="kubeflow.org/v1", queue="", owner="", **pod):
    replica = {"replicas": 1, "restartPolicy": "Never", "template": template("pytorch", **pod)}
    spec = {"pytorchReplicaSpecs": {"Master": replica, "Worker": replica}}
    return _object(group, "PyTorchJob", name, namespace, spec, queue, owner=owner)


def cron_job(name="nightly", namespace="speech", *, owner=""):
    spec = {"schedule": "0 3 1 1 *", "timeZone": "Europe/Paris", "jobTemplate": {"spec": job()["spec"]}}
    return _object("batch/v1", "CronJob", name, namespace, spec, owner=owner)


def local_queue(name="gpu", namespace="speech", cluster_queue="speech"):
    return _object(f"{kueue.GROUP}/v1beta2", "LocalQueue", name, namespace, {"clusterQueue": cluster_queue})


def cluster_queue(name="speech", used=0, quota=None, **spec):
    flavor = {"name": "a100", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 8, **(quota or {})}]}
    held = {
        "name": "a100",
        "resources": [{"name": "nvidia.com/gpu", "total": used, "borrowed": max(0, used - 8)}],
    }
    spec["resourceGroups"] = [{"flavors": [flavor]}]
    return _object(f"{kueue.GROUP}/v1beta2", "ClusterQueue", name, "", spec) | {
        "status": {"flavorsReservation": [held]}
    }


def workload(of, priority=0, **metadata):
    name, namespace = of["metadata"]["name"], of["metadata"]["namespace"]
    spec = {"queueName": of["metadata"]["labels"][kueue.QUEUE_FIELD[-1]], "priority": priority}
    spec["podSets"] = [{"name": "main", "count": 1, "template": of["spec"].get("template", {})}]
    return stored(
        _object(f"{kueue.GROUP}/v1beta2", "Workload", f"job-{name}", namespace, spec), by=of, **metadata
    )


def pod(of, name="pod-0", phase="Running", **status):
    obj = _object("v1", "Pod", name, of["metadata"]["namespace"], template(nodeName="gpu-7")["spec"])
    return stored({**obj, "status": {"phase": phase, **status}}, by=of)


def stored(obj, by=None, conditions=(), **metadata):
    """As the server would return it."""
    obj = {
        **obj,
        "metadata": {"uid": str(uuid.uuid4()), "creationTimestamp": CREATED, **obj["metadata"], **metadata},
    }
    if by:
        reference = {"apiVersion": by["apiVersion"], "kind": by["kind"], "controller": True}
        obj["metadata"]["ownerReferences"] = [
            reference | {key: by["metadata"][key] for key in ("name", "uid")}
        ]
    if conditions:
        obj["status"] = {"conditions": [{"type": type_, "status": "True"} for type_ in conditions]}
    return obj


def uid(obj):
    return obj["metadata"]["uid"]


def runtime(name="torch-distributed", framework="torch", **pod):
    node = {
        "metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}},
        "spec": {"template": template("node", **{"gpus": 2, **pod})},
    }
    spec = {
        "mlPolicy": {"numNodes": 1},
        "template": {"spec": {"replicatedJobs": [{"name": "node", "template": node}]}},
    }
    obj = _object("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", name, "", spec)
    put(obj, ("metadata", "labels", "trainer.kubeflow.org/framework"), framework)
    return obj


def train_job(name="tune", runtime="torch-distributed", **spec):
    return _object(
        "trainer.kubeflow.org/v1alpha1", "TrainJob", name, "speech", {"runtimeRef": {"name": runtime}, **spec}
    )


def ray_job(name="ray", **spec):
    group = {"groupName": "gpu", "replicas": 2, "numOfHosts": 2, "template": template()}
    cluster = {"headGroupSpec": {"template": template(gpus=0)}, "workerGroupSpecs": [group]}
    return _object(
        "ray.io/v1", "RayJob", name, "speech", {"entrypoint": "train", "rayClusterSpec": cluster, **spec}
    )


def volcano_job(name="volcano", **spec):
    tasks = [{"name": "worker", "replicas": 2, "template": template()}]
    return _object("batch.volcano.sh/v1alpha1", "Job", name, "speech", {"tasks": tasks, **spec})


def limited(obj, **limits):
    for name, value in limits.items():
        put(obj, ("metadata", "annotations", f"runyard/{name.replace('_', '-')}"), value)
    return obj


def cron(name="hourly", schedule="@every 1h", run=None, **spec):
    """In cron-operator's shape. The documented example has KubeDL's."""
    workload = {key: value for key, value in (run or pytorch_job()).items() if key != "metadata"}
    spec = {"schedule": schedule, "template": {"workload": workload}, **spec}
    return _object("apps.kubedl.io/v1alpha1", "Cron", name, "speech", spec, owner="owner")
