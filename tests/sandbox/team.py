"""A namespace with a queue of 4 GPUs, and the things that tests do in it."""

import time
from collections.abc import Callable
from typing import Any, Self

from jobs.cluster import Client, Resource
from jobs.cluster.resource import NAMESPACES, PODS
from jobs.formats.objects import Condition, Json, condition, nest, text
from sandbox import base, examples
from sandbox.resources import CLUSTER_QUEUES, JOBS, LOCAL_QUEUES, TRAINING_JOBS, WORKLOADS, manifest
from sandbox.standins.script import OUTCOME, RUN_SECONDS, STOP_SECONDS
from sandbox.standins.shapes import REPLICA_SPECS, roles_of


def eventually[T](probe: Callable[[], T], seconds: float = 30) -> T:
    """The first truthy result. A failed assertion counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = probe()
            assert result, f"still {result!r} after {seconds} s"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


class Team:
    def __init__(self, client: Client, name: str, *, preempts: bool = True) -> None:
        self.client, self.name = client, name
        client.create(NAMESPACES, manifest(NAMESPACES, name))
        self.cluster_queue = client.create(
            CLUSTER_QUEUES, base.cluster_queue(name, 4, preempts=preempts)
        ).object
        local = manifest(LOCAL_QUEUES, "gpu", name, spec={"clusterQueue": name})
        self.local_queue = client.create(LOCAL_QUEUES, local).object

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Frees the nodes for the next test."""
        for resource in (*TRAINING_JOBS, JOBS, PODS):
            options = {"propagationPolicy": "Background", "gracePeriodSeconds": 0}
            self.client.request("DELETE", resource.path(self.name), body=options)

    def submit(
        self,
        resource: Resource,
        name: str,
        *,
        restart: str = "Never",
        stop_seconds: int = 0,
        labels: Json | None = None,
        annotations: Json | None = None,
        **options: Any,
    ) -> Json:
        job = examples.job(resource, self.name, name, **{"priority": "", **options})
        job["metadata"]["labels"] |= labels or {}
        job["metadata"]["annotations"] |= annotations or {}
        for role in roles_of(job):
            role.template["metadata"]["annotations"][STOP_SECONDS] = str(stop_seconds)
        for replicas in job["spec"].get(REPLICA_SPECS.get(resource.kind), {}).values():
            replicas["restartPolicy"] = restart
        return self.create(job)

    def create(self, obj: Json) -> Json:
        return self.client.create(_resource_of(obj), obj).object

    def pod(self, name: str, annotations: Json, *, image: str = "trainer:1", restart: str = "Never") -> Json:
        spec = {"restartPolicy": restart, "containers": [{"name": "main", "image": image}]}
        return self.create(manifest(PODS, name, self.name, metadata={"annotations": annotations}, spec=spec))

    def fresh(self, obj: Json) -> Json:
        return self.client.get(_resource_of(obj), text(obj, "metadata", "namespace"), obj["metadata"]["name"])

    def set(self, obj: Json, *path_and_value: Any) -> Json:
        *path, value = path_and_value
        identity = (text(obj, "metadata", field) for field in ("namespace", "name", "uid"))
        return self.client.patch(_resource_of(obj), *identity, nest(tuple(path), value))

    def delete(self, obj: Json) -> None:
        self.client.delete(_resource_of(obj), self.name, obj["metadata"]["name"], obj["metadata"]["uid"])

    def objects(self, resource: Resource, selector: str = "") -> list[Json]:
        return self.client.objects(resource, self.name, selector)

    def workload(self, job: Json) -> Json:
        return eventually(
            lambda: self.objects(WORKLOADS, f"kueue.x-k8s.io/job-uid={job['metadata']['uid']}")
        )[0]

    def reaches(self, obj: Json, type_: str) -> Condition:
        return eventually(lambda: condition(self.fresh(obj), type_))

    def running(self, prefix: str, count: int = 1) -> list[Json]:
        """Waits until exactly `count` pods with this prefix run."""

        def probe() -> list[Json]:
            pods = [
                pod
                for pod in self.objects(PODS)
                if pod["metadata"]["name"].startswith(prefix)
                and pod["status"]["phase"] == "Running"
                and "deletionTimestamp" not in pod["metadata"]
            ]
            assert len(pods) == count
            return pods

        return eventually(probe)

    def end(self, prefix: str, outcome: str = "succeed", count: int = 1) -> None:
        for pod in self.running(prefix, count):
            self.set(pod, "metadata", "annotations", {RUN_SECONDS: "0", OUTCOME: outcome})


def _resource_of(obj: Json) -> Resource:
    known = (PODS, JOBS, WORKLOADS, LOCAL_QUEUES, CLUSTER_QUEUES, *TRAINING_JOBS)
    return next(resource for resource in known if resource.kind == obj["kind"])
