"""The chart and the doctor on a real API server. They are here to share its control plane."""

import base64
import os
import re
import subprocess
import sys

import pytest
import urllib3

from jobs.cluster import ClusterError, Resource
from jobs.cluster.resource import NAMESPACES, PODS
from jobs.mirror import Mirror
from jobs.models import Job, KindStatus, SyncState
from sandbox.processes import Process
from sandbox.resources import JOBS, manifest
from tests import builders as make
from tests.actions.conftest import Yard, act, post
from tests.deploy.doctor import doctor
from tests.deploy.helm import EVERYTHING, Release
from tests.support import ROOT, eventually

DEPLOYMENTS = Resource("apps", "v1", "deployments", "Deployment")
SECRETS = Resource("", "v1", "secrets", "Secret")


@pytest.fixture
def kubectl(sandbox, transactional_db, monkeypatch):
    monkeypatch.setattr("jobs.actions.runner.CONFIRM_SECONDS", 15)
    yield Yard(sandbox.client)
    Yard(sandbox.client).clear()


def secrets_of(client, namespace):
    data = client.get(SECRETS, namespace, "runyard")["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def pods_of(client, namespace):
    return [each["spec"]["template"]["spec"] for each in client.objects(DEPLOYMENTS, namespace)]


def in_vision(job):
    job["metadata"]["namespace"] = "vision"
    return job


def test_the_doctor_finds_the_kinds_and_every_right(release, transactional_db):
    code, said = doctor("--kubeconfig", release.kubeconfig)
    assert code == 0, said
    assert re.search(r"Found: .*PyTorchJob.kubeflow.org \(v1\)", said)
    assert re.search(r"Not installed: .*RayJob.ray.io", said)
    assert "every right to read and act in all namespaces" in said


def test_secrets_survive_an_upgrade_and_every_pod_is_restricted(sandbox, transactional_db):
    client, labels = sandbox.client, {"pod-security.kubernetes.io/enforce": "restricted"}
    client.create(NAMESPACES, manifest(NAMESPACES, "strict", metadata={"labels": labels}))
    release = Release(sandbox.control_plane, "strict")
    secrets, pods = secrets_of(client, "strict"), pods_of(client, "strict")
    assert not any(secret in release.notes for secret in secrets.values())
    release.upgrade(**EVERYTHING)
    assert secrets_of(client, "strict") == secrets
    pods += pods_of(client, "strict")
    assert [pod["containers"][0]["args"][0] for pod in pods] == ["up", "mirror", "web"]
    for pod in pods:
        client.create(PODS, manifest(PODS, "trial", "strict", spec=pod), dry_run=True)


def test_listed_namespaces_are_all_that_it_sees_and_controls(sandbox, kubectl, people, settings):
    settings.NAMESPACES = ["speech", "nlp"]
    release = Release(sandbox.control_plane, "listed", namespaces=settings.NAMESPACES)
    assert "every right to read and act in speech, nlp" in doctor("--kubeconfig", release.kubeconfig)[1]
    kubectl.create(in_vision(make.job()))
    with Mirror(release.client):
        eventually(lambda: not KindStatus.objects.filter(state=SyncState.LOADING).exists())
        submitted = post(people.owner, make.job(queue="gpu"))
        assert submitted.status_code == 201, submitted.text
        job = kubectl.wait(submitted.json()["uid"], "Running")
        for verb in ("suspend", "cancel"):
            assert act(people.owner, job, verb).json()["outcome"] == "done"
        assert list(Job.objects.values_list("namespace", flat=True)) == ["speech"]
    with pytest.raises(ClusterError, match="forbidden"):
        release.client.objects(JOBS, "vision")


def test_a_reader_of_one_namespace_needs_nothing_cluster_wide(sandbox, kubectl, settings):
    settings.NAMESPACES, settings.READ_ONLY = ["speech"], True
    values = {"namespaces": ["speech"], "readOnly": True, "rbac": {"clusterReads": False}}
    release = Release(sandbox.control_plane, "tenant", **values)
    code, said = doctor("--kubeconfig", release.kubeconfig)
    assert (code, "warning  May not list, watch clusterqueues" in said) == (0, True), said
    with Mirror(release.client):
        kubectl.start(make.job(queue="gpu"))
    settings.READ_ONLY = False
    assert "PROBLEM  May not list, watch priorityclasses" in doctor("--kubeconfig", release.kubeconfig)[1]


def test_read_only_runs_as_its_pod_would_and_changes_nothing(sandbox, kubectl, tmp_path):
    release = Release(sandbox.control_plane, "reader", readOnly=True, publicUrl="https://example.org")
    ((pod,), secrets) = pods_of(sandbox.client, "reader"), secrets_of(sandbox.client, "reader")
    (migration,), (server,) = pod["initContainers"], pod["containers"]
    env = {
        each["name"]: secrets[each["valueFrom"]["secretKeyRef"]["key"]]
        if "valueFrom" in each
        else each.get("value", "")
        for each in server["env"]
    } | {"PATH": os.defpath, "RUNYARD_DATA_DIR": str(tmp_path), "KUBECONFIG": str(release.kubeconfig)}
    runyard, log = [sys.executable, ROOT / "manage.py"], tmp_path / "log"

    def run(*arguments):
        done = subprocess.run([*runyard, *arguments], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    created = kubectl.create(make.job())
    run(*migration["args"])
    command = [*runyard, *server["args"], "--host", "127.0.0.1", "--port", "0"]
    process = Process("The pod", command, log=log, cwd=tmp_path, env=env)
    try:
        port = eventually(lambda: process.check() or re.search(r"is at http://\S+:(\d+)", log.read_text()))[1]
        with urllib3.HTTPConnectionPool("127.0.0.1", int(port), retries=False) as pool:
            probes = [
                server[f"{each}Probe"]["httpGet"]["path"] for each in ("startup", "liveness", "readiness")
            ]
            kubelet = {"Host": "10.1.2.3:8000"}
            eventually(lambda: {pool.request("GET", path, headers=kubelet).status for path in probes}, {200})
            proxied = {"Host": "example.org", "X-Forwarded-Proto": "https"}
            headers = proxied | {"Authorization": f"Bearer {run('token', 'admin').strip()}"}
            job = f"/api/v1/jobs/{make.uid(created)}/"
            eventually(lambda: pool.request("GET", job, headers=headers).json().get("state"), "Running")
            assert pool.request("GET", f"{job}logs/", headers=headers).status == 200
            assert pool.request("POST", f"{job}cancel/", headers=headers).status == 403
        said = run("doctor", "--strict")
    finally:
        process.stop()
    assert "every right to read in all namespaces" in said
    assert not any(secret in said + log.read_text() for secret in secrets.values())

    code, said = doctor("--kubeconfig", release.kubeconfig)  # Whose settings are not read-only.
    assert code == 1
    assert "May not get, create, patch, delete jobs.batch: needed to submit and control jobs." in said
    assert "rayjobs" not in said
