"""TrainJob, RayJob and Volcano have no recording, so their statuses are written here from their source."""

from jobs.models import Job, Runtime
from tests import builders as make
from tests.actions.conftest import act, post
from tests.support import eventually


def submitted(client, manifest):
    response = post(client, manifest)
    assert response.status_code == 201, response.json()
    return Job.objects.get(uid=response.json()["uid"])


def condition(type_):
    return {
        "type": type_,
        "status": "True",
        "reason": "R",
        "message": "m",
        "lastTransitionTime": make.CREATED,
    }


def test_a_train_job_takes_its_size_from_its_runtime_and_keeps_it(kubectl, people):
    runtime = kubectl.create(make.runtime("short-lived"))
    job = submitted(people.owner, make.train_job(runtime="short-lived", trainer={"numNodes": 3}))
    eventually(lambda: Job.objects.get().gpus, 6)
    kubectl.client.delete(
        kubectl.resource(runtime["apiVersion"], runtime["kind"]), "", "short-lived", make.uid(runtime)
    )
    eventually(lambda: Runtime.objects.get(name="short-lived").deleted_at)
    counts = dict.fromkeys(("succeeded", "failed", "active", "suspended"), 0)
    assert kubectl.report(job, "Running", jobsStatus=[{"name": "node", "ready": 1, **counts}]).gpus == 6
    assert act(people.owner, job, "suspend").json()["state"] == "Suspended"
    kubectl.report(job, "Succeeded", conditions=[condition("Complete")])
    assert "runyard/runtime" not in people.owner.get(f"/api/v1/jobs/{job.uid}/").json()["manifest"]
    assert "Choose one of" in act(people.owner, job, "rerun").json()["detail"]


def test_no_kind_has_a_way_round_the_checks(kubectl, people):
    host = {"volumes": [{"name": "root", "hostPath": {"path": "/"}}]}
    jobs = [{"name": "node", "template": {"spec": {"template": {"spec": host}}}}]
    patch = {"manager": "me", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}}
    kubectl.create(make.runtime("privileged", "other", hostNetwork=True))
    autoscaled = make.ray_job()
    autoscaled["spec"]["rayClusterSpec"]["autoscalerOptions"] = {"securityContext": {"privileged": True}}
    refused = [
        make.train_job(runtimePatches=[patch]),
        make.train_job(runtime="privileged"),
        make.train_job(runtime="privileged") | {"runyard/runtime": {}},
        make.ray_job(submitterPodTemplate=make.template(**host)),
        autoscaled,
        make.volcano_job(priorityClassName="batch-high"),
    ]
    assert [post(people.owner, job).status_code for job in refused] == [403] * len(refused)


def test_a_ray_job_is_suspended_only_where_that_would_not_fail_it(kubectl, people):
    lasting = submitted(people.owner, make.ray_job("lasting", runtimeEnvYAML="env_vars: {KEY: hunter2}"))
    assert (lasting.gpus, lasting.state) == (4, "Pending")
    assert "shutdownAfterJobFinishes" in act(people.owner, lasting, "suspend").json()["detail"]
    assert 'value="suspend"' not in people.owner.get(lasting.get_absolute_url()).text
    assert "hunter2" not in people.viewer.get(f"/api/v1/jobs/{lasting.uid}/").text
    restarting = make.limited(make.ray_job(), restart_job_on_worker_restart="true")
    assert "shutdownAfterJobFinishes" in post(people.owner, restarting).json()["detail"]
    kubectl.report(lasting, "Running", jobDeploymentStatus="Running", jobStatus="FAILED")
    assert (
        kubectl.report(lasting, "Failed", jobDeploymentStatus="Complete", jobStatus="STOPPED").reason
        == "Stopped"
    )
    job = submitted(people.owner, make.ray_job(shutdownAfterJobFinishes=True))
    assert act(people.owner, job, "suspend").json()["state"] == "Suspended"
    kubectl.report(job, "Succeeded", jobDeploymentStatus="Complete", jobStatus="SUCCEEDED")


def test_volcano_is_commanded_and_never_into_its_retry_limit(kubectl, people, monkeypatch):
    monkeypatch.setattr("jobs.actions.runner.CONFIRM_SECONDS", 0.2)
    job = submitted(people.owner, make.volcano_job())
    kubectl.report(job, "Running", state={"phase": "Running"})
    assert act(people.owner, job, "suspend").status_code == 202
    kubectl.report(job, "Suspended", state={"phase": "Aborted"})
    assert act(people.owner, job, "resume").status_code == 202
    kubectl.report(job, "Running", state={"phase": "Running"}, retryCount=2)
    assert "maxRetry of 3" in act(people.owner, job, "suspend").json()["detail"]
    kubectl.report(job, "Suspended", state={"phase": "Aborted"})
    assert act(people.owner, job, "resume").status_code == 409
    assert 'value="resume"' not in people.owner.get(job.get_absolute_url()).text
    commands = kubectl.client.objects(kubectl.resource("bus.volcano.sh/v1alpha1", "Command"))
    assert sorted((each["action"], each["target"]["uid"]) for each in commands) == [
        ("AbortJob", job.uid),
        ("ResumeJob", job.uid),
    ]
    kubectl.report(job, "Failed", state={"phase": "Terminated"})
