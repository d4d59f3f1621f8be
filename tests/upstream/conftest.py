"""A real API server with the upstream CRDs, which validate strictly, and no controllers."""

import contextlib

import pytest

from jobs.cluster import ClusterError
from jobs.cluster.connection import Connection
from jobs.cluster.resource import NAMESPACES
from jobs.formats.objects import group_of
from jobs.kinds.facts import ApiKind
from jobs.mirror import Mirror
from jobs.models import Job, KindStatus, SyncState
from sandbox import base, crds
from sandbox.control_plane import ControlPlane
from sandbox.resources import manifest
from tests import builders as make
from tests.support import eventually, upstream_crds

SYSTEMS = ("kubeflow-training", "kubeflow-trainer", "jobset", "kuberay", "volcano", "kubedl", "kueue")


class Kubectl:
    def __init__(self, client, groups):
        self.client, self._connection = client, Connection(client, groups)

    def resource(self, api_version, kind):
        return self._connection.resource(
            ApiKind(group_of(api_version), kind, (api_version.rpartition("/")[2],))
        )

    def create(self, obj, dry_run=False):
        return self.client.create(self.resource(obj["apiVersion"], obj["kind"]), obj, dry_run=dry_run).object

    def patch(self, job, patch, subresource=""):
        resource = self.resource(job.api_version, job.kind)
        self.client.patch(resource, job.namespace, job.name, job.uid, patch, subresource)

    def report(self, job, state, /, **status):
        """Writes a status as the job's controller would, and waits for the state that it means."""
        self.patch(job, {"status": status}, "status")
        eventually(lambda: Job.objects.get(id=job.id).state, state)
        return Job.objects.get(id=job.id)

    def use_mpi_operator(self, directory):
        """Two operators ship a CRD of one name."""
        (crd,) = (each for each in upstream_crds(directory) if each["spec"]["names"]["kind"] == "MPIJob")
        path = crds.CRDS.path(name=crd["metadata"]["name"])
        self.client.request("DELETE", path)
        eventually(lambda: not self.client.find(crds.CRDS, "", crd["metadata"]["name"]))
        crds.apply(self.client, [crd])
        version = KindStatus.objects.filter(source="MPIJob.kubeflow.org", state=SyncState.SYNCED)
        eventually(lambda: version.filter(version=crd["spec"]["versions"][0]["name"]).exists())


@pytest.fixture(scope="package")
def installed(tmp_path_factory):
    definitions = list(upstream_crds(*SYSTEMS))
    with ControlPlane(tmp_path_factory.mktemp("plane"), controllers=False, durable=False) as plane:
        crds.apply(plane.client, definitions)
        base.install(plane.client)
        kubectl = Kubectl(plane.client, {"batch", *(crd["spec"]["group"] for crd in definitions)})
        for namespace in ("kubeflow", "kubedl"):
            plane.client.create(NAMESPACES, manifest(NAMESPACES, namespace))
        for name in ("torch", "jax", "xgboost", "flux"):
            kubectl.create(make.runtime(f"{name}-distributed", name))
        kubectl.create(make.runtime("torch-distributed-volcano", "torch"))
        yield kubectl


@pytest.fixture
def kubectl(installed, transactional_db):
    with Mirror(installed.client, platform="GKE", rediscover_seconds=0.5):
        eventually(lambda: not KindStatus.objects.filter(state=SyncState.LOADING).exists())
        yield installed
        for job in Job.objects.filter(deleted_at=None):
            with contextlib.suppress(ClusterError):
                resource = installed.resource(job.api_version, job.kind)
                installed.client.delete(resource, job.namespace, job.name, job.uid)
