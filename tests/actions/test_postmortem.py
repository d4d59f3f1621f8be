from jobs.cluster import Resource
from jobs.cluster.resource import PODS
from jobs.mirror import Mirror
from jobs.models import Absence, Cluster, Job, KindStatus, SyncState
from tests import builders as make
from tests.actions.conftest import Yard
from tests.support import eventually


def test_a_job_killed_for_memory_and_deleted_at_once_keeps_its_cause_and_log(
    sandbox, release, transactional_db, people
):
    yard, doomed = Yard(sandbox.client), make.job(seconds=2, outcome="oom")
    doomed["spec"]["ttlSecondsAfterFinished"] = 0
    doomed["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"] = "32Gi"
    with Mirror(release.client, rediscover_seconds=0.2):
        eventually(lambda: Cluster.objects.get().seen_at)
        uid = make.uid(yard.create(doomed))
        eventually(lambda: Job.objects.filter(uid=uid).exclude(deleted_at=None).exists())
        eventually(lambda: yard.names(PODS), [])
    with Mirror(release.client, rediscover_seconds=0.2):
        eventually(Absence.objects.exists)
        assert not KindStatus.objects.filter(state=SyncState.LOADING).exists()
    found = people.viewer.get(f"/api/v1/jobs/{uid}/").json()["postmortem"]
    assert found["sentence"] == f"{found['pod']} ran out of memory (limit 32 GiB) on {found['node']}."
    assert (found["exit_code"], found["reason"], found["log_missed"]) == (137, "OOMKilled", "")
    assert "training examples" in found["log"]
    assert "training examples" in people.viewer.get(f"/jobs/{uid}/").text


def test_of_many_pods_that_fail_together_the_cause_has_its_log(yard, people):
    wide = make.job(seconds=1, outcome="error", gpus=0)
    wide["spec"]["parallelism"] = 12
    job = yard.start(wide, "Failed")
    eventually(
        lambda: (
            "FloatingPointError" in people.viewer.get(f"/api/v1/jobs/{job.uid}/").json()["postmortem"]["log"]
        )
    )


def test_only_warnings_reach_the_timeline(yard, people):
    job = yard.start(make.job(suspend=True), "Suspended")
    subject = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "namespace": "speech",
        "name": job.name,
        "uid": job.uid,
    }
    for type_ in ("Normal", "Warning"):
        metadata = {"namespace": "speech", "generateName": "said-"}
        event = {"metadata": metadata, "involvedObject": subject, "type": type_, "reason": f"Some{type_}"}
        yard.client.create(Resource("", "v1", "events", "Event"), event)
    url = f"/api/v1/jobs/{job.uid}/timeline/"
    eventually(
        lambda: [m["reason"] for m in people.viewer.get(url).json()["results"] if m["type"] == "warning"],
        ["SomeWarning"],
    )
