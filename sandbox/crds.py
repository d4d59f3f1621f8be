"""Minimal CRDs for the kinds that the stand-ins serve. They accept any field."""

import time
from collections.abc import Iterable

from jobs.cluster import Client, ClusterError, Resource
from jobs.cluster.discovery import discover
from jobs.cluster.resource import CRDS
from jobs.formats.objects import Json
from jobs.schedules import crd as cron_crd
from sandbox.errors import SandboxError
from sandbox.resources import (
    CLUSTER_QUEUES,
    FLAVORS,
    KUBEDL_TF_JOBS,
    LOCAL_QUEUES,
    TRAINING_JOBS,
    WORKLOAD_PRIORITY_CLASSES,
    WORKLOADS,
    server_side_apply,
)

NAMESPACED = (*TRAINING_JOBS, KUBEDL_TF_JOBS, WORKLOADS, LOCAL_QUEUES)
CLUSTER_WIDE = (CLUSTER_QUEUES, FLAVORS, WORKLOAD_PRIORITY_CLASSES)
SERVED_TIMEOUT_SECONDS = 60


def install(client: Client) -> None:
    apply(client, [*map(_definition, NAMESPACED + CLUSTER_WIDE), cron_crd.definition()])


def apply(client: Client, crds: Iterable[Json]) -> None:
    """Creates or updates each CRD, and returns once all their versions are served."""
    waiting: list[Resource] = []
    for crd in crds:
        server_side_apply(client, CRDS, crd)
        spec = crd["spec"]
        waiting += [
            Resource(spec["group"], version["name"], spec["names"]["plural"], spec["names"]["kind"])
            for version in spec["versions"]
            if version["served"]
        ]
    deadline = time.monotonic() + SERVED_TIMEOUT_SECONDS
    while waiting := _unserved(client, waiting):
        if time.monotonic() > deadline:
            raise SandboxError(f"The API server does not serve {', '.join(r.path() for r in waiting)}.")
        time.sleep(0.05)


def _unserved(client: Client, resources: list[Resource]) -> list[Resource]:
    announced = discover(client, {resource.group for resource in resources}).resources
    return [resource for resource in resources if resource not in announced or not _lists(client, resource)]


def _lists(client: Client, resource: Resource) -> bool:
    try:
        client.request("GET", resource.path(), query={"limit": 1})
    except ClusterError as error:
        if error.status not in (404, 429, 503):
            raise
        return False
    return True


def _definition(resource: Resource) -> Json:
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRDS.kind,
        "metadata": {"name": f"{resource.plural}.{resource.group}"},
        "spec": {
            "group": resource.group,
            "scope": "Namespaced" if resource in NAMESPACED else "Cluster",
            "names": {"kind": resource.kind, "plural": resource.plural},
            "versions": [
                {
                    "name": resource.version,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "schema": {
                        "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                    },
                }
            ],
        },
    }
