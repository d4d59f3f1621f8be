import time
from unittest.mock import Mock

import pytest
import yaml
from django.db import OperationalError

from jobs.cluster import Client, ClusterError, Credentials, Resource
from jobs.cluster.connection import Connection
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.kinds.replicated import ReplicatedJob
from jobs.mirror.sources import KINDS
from jobs.models import Cluster, Job, KindStatus, Lease, PriorityClass, Queue, Schedule, Transition
from sandbox import crds
from tests import builders as make
from tests.builders import uid
from tests.support import eventually, shared, upstream_crds

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def cluster(plane):
    """Writes straight to the API server, as kubectl would."""
    connection = Connection(plane.client, {kind.group for kind in KINDS.values()})

    class Kubectl:
        def create(self, obj):
            obj["metadata"]["namespace"] = (
                "" if obj["kind"].endswith(("Class", "ClusterQueue")) else "default"
            )
            return plane.client.create(connection.resource(KINDS[key_of(obj)]), obj).object

        def delete(self, obj):
            plane.client.delete(
                connection.resource(KINDS[key_of(obj)]), "default", obj["metadata"]["name"], uid(obj)
            )

    return Kubectl()


def state(obj):
    return lambda: Job.objects.filter(uid=uid(obj)).values_list("state", flat=True).first()


def sync_state(key):
    return lambda: KindStatus.objects.get(source=key).state


def trouble():
    return Cluster.objects.get(configured=True).trouble


def test_every_kind_is_mirrored_under_its_upstream_crd(mirror, cluster):
    with mirror():
        missing = KindStatus.objects.exclude(state="synced").values_list("source", "state")
        assert {state for _, state in missing} == {"missing"}
        assert KindStatus.objects.get(source="MPIJob.kubeflow.org").version == "v1"
        expected = {}
        for kind in JOB_KINDS.values():
            if isinstance(kind, ReplicatedJob) and kind.kind != "JAXJob":
                spec = {
                    kind.roles_field: {
                        "Worker": {"replicas": 3, "template": {"spec": make.template(gpus=2)["spec"]}}
                    }
                }
                spec |= {"jobMode": "MXTrain"} if kind.kind == "MXJob" else {}
                obj = {"apiVersion": f"{kind.group}/{kind.versions[-1]}", "kind": kind.kind, "spec": spec}
                expected[uid(cluster.create({**obj, "metadata": {"name": "every"}}))] = (
                    kind.key,
                    6,
                    "Pending",
                )
        rows = Job.objects.filter(name="every").values_list("uid", "source", "gpus", "state")
        eventually(lambda: {row[0]: row[1:] for row in rows.all()}, expected)


def test_kueue_v1beta1_and_kubedls_cron(mirror, cluster):
    v1beta1 = {"apiVersion": "kueue.x-k8s.io/v1beta1"}
    cluster.create({**v1beta1, "kind": "WorkloadPriorityClass", "metadata": {"name": "high"}, "value": 9})
    cluster.create(
        {**v1beta1, "kind": "ClusterQueue", "metadata": {"name": "pool"}, "spec": {"cohort": "all"}}
    )
    job = cluster.create(make.job("old-kueue", queue="gpu", suspend=True))
    workload = make.workload(job, 9) | v1beta1
    del workload["metadata"]["uid"]
    pod_sets = [{"name": "main", "count": 1, "template": make.template()}]
    workload["spec"] |= {"priorityClassName": "high", "podSets": pod_sets, "active": False}
    cluster.create(workload)
    cluster.create(yaml.safe_load(shared("upstream/examples/kubedl/docs__hello-cron-tf.yaml").read_text()))
    with mirror():
        row = Job.objects.get(uid=uid(job))
        assert (row.state, row.priority, row.priority_class, row.queue) == ("Suspended", 9, "high", "gpu")
        assert [each.state for each in row.transitions.all()] == ["Suspended"]
        assert Queue.objects.get(name="pool").parent == "all"
        assert PriorityClass.objects.get(name="high").value == 9
        assert Schedule.objects.values_list("name", "job_kind").get() == ("hello-cron-tf", "TFJob")


def test_a_crd_installed_later_is_picked_up(mirror, plane):
    with mirror():
        assert sync_state("JAXJob.kubeflow.org")() == "missing"
        crds.apply(
            plane.client,
            [crd for crd in upstream_crds("kubeflow-training") if "jax" in crd["metadata"]["name"]],
        )
        eventually(sync_state("JAXJob.kubeflow.org"), "synced")


def test_a_reused_name_is_a_new_job(mirror, cluster):
    with mirror():
        first = cluster.create(make.job("reused"))
        cluster.delete(first)
        second = cluster.create(make.job("reused"))
        eventually(state(second), "Pending")
        assert state(first)() == "Cancelled"


def test_a_restart_repeats_nothing_and_marks_what_vanished(mirror, cluster):
    kept, gone = cluster.create(make.job("kept")), cluster.create(make.job("gone"))
    with mirror():
        before = Transition.objects.count()
    cluster.delete(gone)
    with mirror():
        assert (state(kept)(), state(gone)()) == ("Pending", "Lost")
        assert Transition.objects.count() == before + 1


def test_an_outage_is_reported_and_heals(mirror, cluster, proxy, client):
    proxy.cut("closed")
    with mirror(wait=False):
        assert "no answer" in eventually(trouble)
        assert client.get("/readyz").status_code == 200
        job = cluster.create(make.job("during-outage"))
        proxy.mode = "open"
        eventually(state(job), "Pending")
        assert not trouble()
        assert Cluster.objects.count() == 1


def test_a_deposed_mirror_does_not_report_its_own_outage(mirror, proxy, monkeypatch, caplog):
    with mirror():
        monkeypatch.setattr(Lease, "fence", Mock(side_effect=OperationalError("taken over")))
        proxy.cut("closed")
        eventually(lambda: "Cannot reach" in caplog.text)
    assert not trouble()


def test_a_silent_connection_heals(mirror, cluster, proxy):
    with mirror():
        proxy.silence()
        job = cluster.create(make.job("in-silence"))
        time.sleep(0.3)
        assert state(job)() is None
        eventually(state(job), "Pending", seconds=60)


def test_429s_are_waited_out(mirror, cluster, monkeypatch):
    refusals, real = [429] * 4, Client.open

    def busy(self, method, path, **options):
        if path == "/apis/batch/v1/jobs" and refusals:
            raise ClusterError(refusals.pop(), "too many requests", retry_after=0.1)
        return real(self, method, path, **options)

    job = cluster.create(make.job("busy"))
    monkeypatch.setattr(Client, "open", busy)
    with mirror():
        eventually(state(job), "Pending")
        eventually(sync_state("Job.batch"), "synced")
    assert not refusals


def test_a_forbidden_kind_harms_no_other_and_a_rotated_token_is_read(mirror, cluster, plane, kubeconfig):
    def create(group, plural, kind, namespace="", **fields):
        resource = Resource(group, "v1", plural, kind)
        obj = {
            "apiVersion": resource.api_version,
            "kind": kind,
            "metadata": {"name": "few", "namespace": namespace},
        }
        plane.client.create(resource, obj | fields)

    create("", "serviceaccounts", "ServiceAccount", "default")
    rules = [{"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list", "watch"]}]
    create(RBAC, "clusterroles", "ClusterRole", rules=rules)
    subjects = [{"kind": "ServiceAccount", "name": "few", "namespace": "default"}]
    create(
        RBAC,
        "clusterrolebindings",
        "ClusterRoleBinding",
        subjects=subjects,
        roleRef={"kind": "ClusterRole", "name": "few"},
    )
    token = plane.client.request(
        "POST", "/api/v1/namespaces/default/serviceaccounts/few/token", body={"spec": {}}
    )
    kubeconfig.write_text(kubeconfig.read_text().replace(plane.token, "expired"))
    with mirror(wait=False):
        assert "Unauthorized" in eventually(trouble)
        kubeconfig.write_text(kubeconfig.read_text().replace("expired", token["status"]["token"]))
        eventually(state(cluster.create(make.job("allowed"))), "Pending")
        eventually(sync_state("Pod"), "forbidden")
        eventually(sync_state("TFJob.kubeflow.org"), "forbidden")


def test_an_expired_version_lists_again(mirror, cluster, plane, proxy):
    gone = cluster.create(make.job("missed"))
    with mirror():
        proxy.cut("closed")
        cluster.delete(gone)
        new = cluster.create(make.job("after-restart"))
        # A restarted server has forgotten the changes that the watch would resume from.
        plane.stop_apiserver()
        plane.start_apiserver()
        proxy.mode = "open"
        eventually(state(gone), "Lost")
        eventually(state(new), "Pending")


def test_a_proxy_for_the_outside_world_is_not_used_for_this_machine(plane, proxy, monkeypatch):
    proxy.cut("closed")
    monkeypatch.setenv("https_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert Client(Credentials.from_kubeconfig(plane.kubeconfig)).request("GET", "/version")["major"] == "1"
