import time

import pytest

from jobs.cluster import ClusterError
from jobs.cluster.resource import PODS
from jobs.formats.objects import nest
from jobs.models import AuditEntry, Grant, Job, Schedule, WaitingResume
from sandbox import crds
from sandbox.resources import JOBS
from tests import builders as make
from tests.actions.conftest import act, post
from tests.support import eventually, upstream_crds


def answer(response):
    return response.status_code, response.json().get("outcome")


def history(job):
    return list(job.transitions.values_list("state", flat=True))


@pytest.mark.parametrize("queue", ["gpu", ""], ids=["under Kueue", "without a queue"])
def test_a_suspended_job_stays_stopped_until_it_is_resumed(yard, people, queue):
    job = yard.start(make.job(queue=queue, owner="owner"))
    response = act(people.owner, job, "suspend")
    assert (*answer(response), response.json()["state"]) == (200, "done", "Suspended")
    eventually(lambda: yard.names(PODS), [])
    time.sleep(1)  # Long enough for a queue to undo it.
    assert (history(job)[-1], yard.names(PODS)) == ("Suspended", [])
    assert answer(act(people.owner, job, "suspend")) == (200, "unchanged")
    assert answer(act(people.owner, job, "resume")) == (200, "done")
    yard.wait(job.uid, "Running")
    assert answer(act(people.owner, job, "resume")) == (200, "unchanged")
    told = [
        each["action"] or each["state"]
        for each in people.viewer.get(f"/api/v1/jobs/{job.uid}/timeline/").json()["results"]
    ]
    assert told[told.index("Running") :][:5] == ["Running", "suspend", "Suspended", "suspend", "resume"]


def test_a_job_can_be_suspended_the_moment_it_is_submitted(yard, people):
    job = Job.objects.get(uid=post(people.owner, make.job(queue="gpu", gpus=9)).json()["uid"])
    assert answer(act(people.owner, job, "suspend")) == (200, "done")


@pytest.mark.parametrize("queue", ["gpu", ""], ids=["under Kueue", "without a queue"])
def test_a_hasty_resume_waits_for_the_old_pods(yard, people, queue):
    job = yard.start(make.pytorch_job(queue=queue, stop_seconds=3))
    act(people.operator, job, "suspend")
    assert answer(act(people.operator, job, "resume")) == (202, "pending")
    assert "will resume once" in people.viewer.get(job.get_absolute_url()).text
    yard.wait(job.uid, "Running")
    assert "Failed" not in history(job)
    assert not WaitingResume.objects.exists()


@pytest.mark.parametrize("change", ["suspended again", "rights revoked"])
def test_a_waiting_resume_can_be_overtaken(yard, people, change):
    job = yard.start(make.pytorch_job(stop_seconds=2))
    act(people.operator, job, "suspend")
    assert act(people.operator, job, "resume").status_code == 202
    if change == "suspended again":
        assert answer(act(people.operator, job, "suspend")) == (200, "done")
    else:
        Grant.objects.filter(user=people.operator.user).delete()
    eventually(lambda: yard.names(PODS), [])
    time.sleep(1.5)
    assert yard.live(job)["spec"]["runPolicy"]["suspend"] is True
    assert not WaitingResume.objects.exists()


def test_a_waiting_resume_ends_when_someone_else_resumes_the_job(yard, people):
    job = yard.start(make.pytorch_job())
    WaitingResume.objects.create(job=job, user=people.operator.user)
    eventually(lambda: not WaitingResume.objects.exists())


def test_a_job_that_its_queue_gave_up_on_can_be_removed(yard, people):
    manifest = make.job(queue="gpu")
    manifest["metadata"]["labels"]["kueue.x-k8s.io/max-exec-time-seconds"] = "1"
    response = act(people.operator, yard.start(manifest, "Failed"), "cancel")
    assert (*answer(response), response.json()["state"], yard.names(JOBS)) == (200, "done", "Failed", [])


def test_a_priority_that_cannot_be_set_says_why_and_is_audited(yard, people):
    job = yard.start(make.job(queue="gpu", owner="owner"))
    assert "no priority class" in act(people.owner, job, "priority", priority_class="low").json()["detail"]
    page = people.owner.post("/jobs/act/", {"do": "priority", "uid": job.uid, "priority_class": "high"})
    assert "above your limit" in page.text
    assert list(AuditEntry.objects.values_list("outcome", flat=True)) == ["refused"] * 2


def test_a_kind_that_cannot_be_suspended_says_why(yard, people):
    (crd,) = [crd for crd in upstream_crds("kubedl") if crd["spec"]["names"]["kind"] == "PyTorchJob"]
    crds.apply(yard.client, [crd])
    manifest = make.pytorch_job(group="training.kubedl.io/v1alpha1")
    del manifest["spec"]["pytorchReplicaSpecs"]["Master"]["template"]["metadata"]
    job = Job.objects.get(uid=post(people.owner, manifest).json()["uid"])
    response = act(people.owner, job, "suspend")
    assert response.status_code == 409
    assert "no suspend field" in response.json()["detail"]
    assert "no suspend field" in people.owner.get(job.get_absolute_url()).text
    assert answer(act(people.owner, job, "cancel")) == (200, "done")


def test_a_higher_priority_moves_a_job_up_and_preempts(yard, people):
    running = yard.start(make.job("running", queue="gpu", priority="normal", gpus=8))
    first, second = (
        yard.start(make.job(name, queue="gpu", priority="low", gpus=8, owner="owner"), "Queued")
        for name in "ab"
    )
    response = act(people.owner, second, "priority", priority_class="normal")
    assert (*answer(response), response.json()["priority"], response.json()["position"]) == (
        200,
        "done",
        1000,
        1,
    )
    assert answer(act(people.owner, second, "priority", priority_class="normal")) == (200, "unchanged")
    assert act(people.owner, first, "priority", priority_class="high").status_code == 403
    unknown = act(people.operator, first, "priority", priority_class="urgent")
    assert unknown.status_code == 400
    assert "high, low, normal" in unknown.json()["detail"]
    assert answer(act(people.operator, first, "priority", priority_class="high")) == (200, "done")
    yard.wait(first.uid, "Running")
    assert yard.wait(running.uid, "Queued").reason == "Preempted"
    assert AuditEntry.objects.values_list("before", "after").latest("id") == ("low", "high")


def test_a_priority_that_kueue_ignores_is_not_reported_done(yard, people, monkeypatch):
    job = yard.start(make.job(queue="gpu", gpus=9, priorityClassName="batch-low"), "Queued")
    eventually(lambda: Job.objects.get().reason, "ExceedsQuota")
    monkeypatch.setattr("jobs.actions.runner.CONFIRM_SECONDS", 1)
    response = act(people.operator, job, "priority", priority_class="high")
    assert (*answer(response), response.json()["priority_class"]) == (202, "pending", "batch-low")


def test_priority_needs_a_queue(yard, people):
    assert act(people.operator, yard.start(make.job()), "priority", priority_class="high").status_code == 409


def test_cancel_takes_the_pods_and_keeps_the_history(yard, people):
    job = yard.start(make.job(queue="gpu"))
    assert "simulated" in people.viewer.get(f"/api/v1/jobs/{job.uid}/logs/").json()["text"]
    response = act(people.operator, job, "cancel")
    assert (*answer(response), response.json()["state"]) == (200, "done", "Cancelled")
    eventually(lambda: yard.names(PODS), [])
    eventually(lambda: [pod.status for pod in job.pods()], ["Stopped"])
    assert people.viewer.get(f"/api/v1/jobs/{job.uid}/logs/").status_code == 404
    assert answer(act(people.operator, job, "cancel")) == (200, "unchanged")


def test_a_finished_job_is_left_alone(yard, people):
    job = yard.start(make.job(queue="gpu", seconds=0), "Succeeded")
    for verb in ("suspend", "resume", "cancel", "priority"):
        assert (
            act(people.operator, job, verb, priority_class="high").json()["detail"]
            == "It has already succeeded."
        )
    assert yard.names(JOBS) == [job.name]


def test_a_reused_name_is_never_hit(yard, people):
    old = yard.start(make.job())
    act(people.operator, old, "cancel")
    new = yard.start(make.job())
    Job.objects.filter(id=old.id).update(state="Running", deleted_at=None)  # As if the mirror lagged.
    assert [act(people.operator, old, verb).status_code for verb in ("suspend", "cancel")] == [409, 409]
    # And if the name were reused between the read and the write:
    with pytest.raises(ClusterError):
        yard.client.patch(JOBS, "speech", old.name, old.uid, nest(("spec", "suspend"), True))
    with pytest.raises(ClusterError):
        yard.client.delete(JOBS, "speech", old.name, old.uid)
    assert yard.live(new)["spec"]["suspend"] is False


def test_only_the_owner_and_operators_may_act(yard, people):
    job = yard.start(make.job(queue="gpu", priority="low", owner="owner"))
    for verb in ("suspend", "resume", "cancel", "priority"):
        statuses = [
            act(client, job, verb, priority_class="normal").status_code
            for client in (people.teammate, people.viewer, people.outsider)
        ]
        assert statuses == [403, 403, 404]
        assert people.owner.get(f"/api/v1/jobs/{job.uid}/{verb}/").status_code == 405
    assert yard.live(job)["metadata"]["generation"] == job.manifest.load()["metadata"]["generation"]
    assert list(AuditEntry.objects.values_list("outcome", flat=True)) == ["refused"] * 8


def test_bulk_gives_a_result_for_each_job(yard, people):
    mine, theirs = yard.start(make.job("mine", owner="owner")), yard.start(make.job("theirs"))
    body = {"action": "suspend", "uids": [theirs.uid, "nothing", mine.uid]}
    results = people.owner.post("/api/v1/jobs/bulk/", body, content_type="application/json").json()["results"]
    assert [(each["uid"], each["status"]) for each in results] == [
        (theirs.uid, 403),
        ("nothing", 404),
        (mine.uid, 200),
    ]
    assert dict(Job.objects.values_list("name", "state")) == {"mine": "Suspended", "theirs": "Running"}


def test_pages_and_the_admin_warn_first_and_take_the_same_path(yard, people):
    by_page, by_admin = yard.start(make.job("a", queue="gpu")), yard.start(make.job("b", queue="gpu"))
    on_page, in_admin = (
        {"do": "suspend", "uid": by_page.uid},
        {"action": "suspend", "_selected_action": by_admin.id},
    )
    assert "pods will be stopped" in people.operator.get("/jobs/act/", on_page).text
    assert "pods will be stopped" in people.operator.post("/admin/jobs/job/", in_admin).text
    assert not AuditEntry.objects.exists()
    people.operator.post("/jobs/act/", on_page)
    people.operator.post("/admin/jobs/job/", {**in_admin, "confirmed": "1"})
    assert set(Job.objects.values_list("state", flat=True)) == {"Suspended"}
    people.operator.post(
        "/admin/jobs/job/", {**in_admin, "action": "priority", "priority_class": "high", "confirmed": "1"}
    )
    people.teammate.post("/admin/jobs/job/", {**in_admin, "action": "cancel", "confirmed": "1"})
    assert list(AuditEntry.objects.order_by("id").values_list("via", "action", "outcome")) == [
        ("page", "suspend", "done"),
        ("admin", "suspend", "done"),
        ("admin", "priority", "done"),
        ("admin", "cancel", "refused"),
    ]


def test_a_schedule_is_suspended_and_resumed(yard, people):
    yard.create(make.cron_job(owner="owner"))
    schedule = eventually(Schedule.objects.first)
    url = f"/api/v1/schedules/{schedule.uid}"
    assert people.teammate.post(f"{url}/suspend/").status_code == 403
    assert people.owner.post(f"{url}/suspend/").json()["suspended"] is True
    assert yard.live(schedule)["spec"]["suspend"] is True
    assert answer(people.owner.post(f"{url}/suspend/")) == (200, "unchanged")
    people.owner.post("/schedules/act/", {"do": "resume", "uid": schedule.uid})
    assert yard.live(schedule)["spec"]["suspend"] is False
