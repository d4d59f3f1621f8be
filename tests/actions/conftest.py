"""The sandbox, with the mirror and the controllers running against it as the chart's service account."""

import contextlib

import pytest

from jobs.cluster import ClusterError
from jobs.cluster.resource import PODS
from jobs.controllers import Controllers
from jobs.formats import manifests
from jobs.kinds.registry import key_of
from jobs.mirror import Mirror
from jobs.models import Job, KindStatus, SyncState
from sandbox import PLATFORM, Sandbox
from sandbox.resources import CRON_JOBS, CRONS, JOBS, KUBEDL_TF_JOBS, TRAINING_JOBS, WORKLOADS
from tests.builders import uid
from tests.deploy.helm import Release
from tests.support import eventually

RESOURCES = {
    key_of({"apiVersion": each.api_version, "kind": each.kind}): each
    for each in (CRONS, CRON_JOBS, JOBS, *TRAINING_JOBS, KUBEDL_TF_JOBS)
}


class Yard:
    def __init__(self, client):
        self.client = client

    def create(self, obj):
        """As kubectl would."""
        return self.client.create(RESOURCES[key_of(obj)], obj).object

    def start(self, obj, state="Running"):
        return self.wait(uid(self.create(obj)), state)

    def wait(self, job_uid, state):
        eventually(lambda: list(Job.objects.filter(uid=job_uid).values_list("state", flat=True)), [state])
        return Job.objects.get(uid=job_uid)

    def resource(self, job):
        return RESOURCES[job.source]

    def live(self, job):
        return self.client.get(RESOURCES[job.source], job.namespace, job.name)

    def names(self, resource):
        return [each["metadata"]["name"] for each in self.client.objects(resource, "speech")]

    def clear(self):
        for resource in RESOURCES.values():
            for obj in self.client.objects(resource):
                with contextlib.suppress(ClusterError):
                    self.client.delete(
                        resource, obj["metadata"]["namespace"], obj["metadata"]["name"], uid(obj)
                    )
        eventually(lambda: self.names(PODS) + self.names(WORKLOADS), [])


def post(client, manifest, query=""):
    body = manifest if isinstance(manifest, str | bytes) else manifests.dump(manifest)
    return client.post(f"/api/v1/jobs/{query}", body, content_type="application/yaml")


def act(client, job, verb, **body):
    return client.post(f"/api/v1/jobs/{job.uid}/{verb}/", body, content_type="application/json")


@pytest.fixture(scope="package")
def sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox"), demo=False, durable=False) as running:
        yield running


@pytest.fixture(scope="package")
def release(sandbox):
    """With the default values, so that a right which the chart lacks fails whichever test needs it."""
    return Release(sandbox.control_plane, "runyard")


@pytest.fixture
def yard(sandbox, release, transactional_db, monkeypatch):
    # A busy test machine must not turn "done" into "pending".
    monkeypatch.setattr("jobs.actions.runner.CONFIRM_SECONDS", 15)
    with Mirror(release.client, simulated=True, platform=PLATFORM), Controllers():
        eventually(lambda: not KindStatus.objects.filter(state=SyncState.LOADING).exists())
        yield Yard(sandbox.client)
    Yard(sandbox.client).clear()
