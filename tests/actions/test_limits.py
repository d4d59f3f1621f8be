"""Each limit, firing on the sandbox."""

import time

import pytest

from jobs.cluster.resource import PODS
from jobs.controllers import limits
from jobs.models import AuditEntry, Cluster, Job
from tests import builders as make
from tests.actions.conftest import act, post
from tests.builders import limited
from tests.support import eventually


def submit(yard, client, manifest, state):
    response = post(client, manifest)
    assert response.status_code == 201, response.json()
    return yard.wait(response.json()["uid"], state)


def steps(job):
    return list(
        AuditEntry.objects.filter(uid=job.uid, via="limits").order_by("id").values_list("action", flat=True)
    )


def crash(yard, name):
    pod = yard.client.get(PODS, "speech", name)
    script = {"sandbox.runyard/run-seconds": "0", "sandbox.runyard/outcome": "oom"}
    yard.client.patch(PODS, "speech", name, make.uid(pod), {"metadata": {"annotations": script}})


def test_a_timeout_fires_on_every_kind_and_only_on_jobs_that_asked(yard, people):
    bystander = yard.start(make.pytorch_job("bystander"))
    manifests = [make.job(), make.pytorch_job(), make.pytorch_job("queued", queue="gpu")]
    uids = [post(people.owner, limited(each, timeout="3s")).json()["uid"] for each in manifests]
    native, *ours = (yard.wait(uid, "Failed") for uid in uids)
    assert (native.reason, steps(native)) == ("DeadlineExceeded", [])
    for job in ours:
        assert (job.reason, job.message, steps(job)) == (
            "TimeoutExceeded",
            "Stopped at its time limit of 3 s.",
            ["stop"],
        )
        assert 3 <= job.ran_seconds < 8
        assert "Suspended" not in job.transitions.values_list("state", flat=True)
        assert act(people.owner, job, "resume").status_code == 409
    eventually(lambda: yard.names(PODS), ["bystander-master-0", "bystander-worker-0"])
    assert yard.wait(bystander.uid, "Running").due_at is None
    assert act(people.owner, ours[1], "cancel").json()["state"] == "Failed"


def test_a_timeout_adds_up_the_attempts_and_leaves_out_a_suspension(yard, people):
    job = submit(yard, people.owner, limited(make.pytorch_job(), timeout="1h"), "Running")
    time.sleep(1)
    act(people.owner, job, "suspend")
    assert yard.wait(job.uid, "Suspended").due_at is None
    eventually(lambda: yard.names(PODS), [])
    act(people.owner, job, "resume")
    job = yard.wait(job.uid, "Running")
    assert job.ran_seconds >= 1
    assert (job.due_at - job.state_since).total_seconds() == pytest.approx(3600 - job.ran_seconds, abs=0.01)


def test_a_job_gives_up_waiting_but_zero_waits_for_ever(yard, people):
    half_placed = make.pytorch_job("half")
    half_placed["spec"]["pytorchReplicaSpecs"]["Worker"] = {"template": make.template("pytorch", gpus=9)}
    patient = yard.start(limited(make.job("patient", queue="gpu", gpus=9), max_wait_duration="0"), "Queued")
    started = yard.start(limited(make.job("started"), max_wait_duration="30s"))
    manifests = [
        make.job("queued", queue="gpu", gpus=9),
        make.job("no-node", gpus=9),
        make.job("ignored", queue="gpu", priority="x"),
        half_placed,
    ]
    for uid in [make.uid(yard.create(limited(each, max_wait_duration="4s"))) for each in manifests]:
        job = yard.wait(uid, "Failed")
        assert (job.reason, steps(job)) == ("MaxWaitExceeded", ["stop"])
    assert [yard.wait(job.uid, job.state).due_at for job in (patient, started)] == [None, None]


@pytest.mark.parametrize("queue", ["gpu", ""], ids=["under Kueue", "without a queue"])
def test_one_failure_restarts_every_pod_once(yard, people, queue):
    manifest = limited(make.pytorch_job(queue=queue), restart_job_on_worker_restart="true")
    job = submit(yard, people.owner, manifest, "Running")
    eventually(lambda: job.pods().filter(phase="Running").count(), 2)
    old = list(job.pods().values_list("uid", flat=True))
    crash(yard, "torch-worker-0")
    eventually(lambda: job.pods().filter(phase="Running", deleted_at=None).exclude(uid__in=old).count(), 2)
    eventually(lambda: Job.objects.values_list("state", "due_at").get(), ("Running", None))
    assert steps(job) == ["restart"]
    assert not {"Suspended", "Failed"} & set(job.transitions.values_list("state", flat=True))
    assert (
        "Restart 1 of 3, because torch-worker-0 ran out of memory"
        in people.viewer.get(job.get_absolute_url()).text
    )


def test_restarts_are_bounded(yard, people):
    manifest = limited(make.pytorch_job(seconds=1, outcome="error"), restart_job_on_worker_restart="true")
    job = submit(yard, people.owner, manifest, "Failed")
    assert (job.reason, steps(job)) == ("RestartsExhausted", ["restart"] * 3 + ["stop"])


def test_disabling_retries_overrides_restarting(yard, people):
    def failing(name):
        manifest = make.pytorch_job(name, seconds=1, outcome="error")
        manifest["spec"]["pytorchReplicaSpecs"]["Master"]["restartPolicy"] = "OnFailure"
        return limited(manifest, disable_retries="true", restart_job_on_worker_restart="true")

    through_kubectl = yard.create(failing("kubectl"))
    job = submit(yard, people.owner, failing("ours"), "Failed")
    assert (job.reason, steps(job), [pod.restarts for pod in job.pods()]) == ("Error", [], [0, 0])
    assert yard.wait(make.uid(through_kubectl), "Failed").reason == "RetriesDisabled"


def test_a_strategy_chooses_the_nodes(yard, people):
    def node(name, **limits):
        job = submit(yard, people.owner, limited(make.job(name), **limits), "Running")
        return job.pods().get().node

    assert node("spot", strategy="SPOT") == "gpu-5"
    assert node("flex", strategy="flex-start", timeout="1d") == "gpu-6"
    assert node("standard", strategy="standard") not in ("gpu-5", "gpu-6")
    Cluster.objects.update(platform="EKS")
    refused = post(people.owner, limited(make.job(), strategy="flex_start", timeout="1d"))
    assert "no flex_start nodes" in refused.json()["detail"]


def test_a_limit_that_is_edited_out_of_a_rerun_is_gone(yard, people):
    job = submit(yard, people.owner, limited(make.job(), strategy="spot", timeout="1h"), "Running")
    source = people.owner.get(f"/jobs/new/yaml/?rerun={job.uid}").context["submission"].source
    source = source.replace("strategy: spot", "strategy: standard").replace("runyard/timeout", "was")
    spec = post(people.owner, source, "?dry_run=true").json()["manifest"]["spec"]
    assert "activeDeadlineSeconds" not in spec
    assert spec["template"]["spec"].keys() & {"nodeSelector", "tolerations", "affinity"} == {"affinity"}
    assert "no such limit" in post(people.owner, source.replace("was", "runyard/timeOut")).json()["detail"]


def test_nothing_is_done_on_what_the_mirror_knew_earlier(yard, people, monkeypatch):
    enforce = limits.enforce
    monkeypatch.setattr(limits, "enforce", lambda job: None)
    job = yard.start(limited(make.pytorch_job(), timeout="1s"))
    time.sleep(1.2)
    stale = Job.objects.select_related("manifest").get()
    resource = yard.resource(job)
    yard.client.patch(resource, "speech", job.name, job.uid, {"metadata": {"labels": {"changed": "since"}}})
    enforce(stale)
    assert steps(job) == []
    eventually(lambda: enforce(Job.objects.get()) if not steps(job) else True)
    yard.wait(job.uid, "Failed")
    assert steps(job) == ["stop"]


def test_a_limit_that_cannot_be_read_is_refused_or_not_shown(yard, people):
    manifest = limited(make.job(), timeout="90", strategy="spot")
    problem = post(people.owner, manifest).json()["problems"][0]
    assert (problem["field"], bool(problem["line"])) == ("metadata.annotations.runyard/timeout", True)
    assert "90s, 90m or 90h" in problem["message"]
    assert people.owner.get(f"/api/v1/jobs/{yard.start(manifest).uid}/").json()["limits"] == {}
