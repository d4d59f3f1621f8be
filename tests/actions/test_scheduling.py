"""Creating, editing, running and deleting schedules."""

import pytest
import yaml

from jobs.models import AuditEntry, Job, Schedule
from sandbox.resources import CRON_JOBS, CRONS, JOBS, PYTORCH_JOBS
from tests import builders as make
from tests.actions.conftest import act
from tests.support import eventually

RARELY = "0 3 1 1 *"


def send(client, body, path="", verb="post"):
    body = body if isinstance(body, str) else yaml.safe_dump(body, sort_keys=False)
    return getattr(client, verb)(f"/api/v1/schedules/{path}", body, content_type="application/yaml")


def saved(client, job, **timing):
    response = send(client, {"schedule": RARELY, "job": job, **timing})
    assert response.status_code == 201, response.json()
    return Schedule.objects.get(uid=response.json()["uid"])


@pytest.mark.parametrize(
    ("framework", "kind", "runs"), [("job", "CronJob", JOBS), ("pytorch", "Cron", PYTORCH_JOBS)]
)
def test_a_schedule_is_made_run_edited_and_deleted(yard, people, framework, kind, runs):
    job = {
        "framework": framework,
        "name": "nightly",
        "image": "trainer:1",
        "queue": "gpu",
        "scheduling": {"timeout": "1h"},
    }
    schedule = saved(people.owner, job, time_zone="Asia/Tokyo", history_limit=2)
    assert (schedule.kind, schedule.time_zone, schedule.owner) == (kind, "Asia/Tokyo", "owner")
    assert f"{schedule.upcoming(1)[0]:%m-%d %H:%M}" == "12-31 18:00"
    path = f"{schedule.uid}/"

    assert send(people.teammate, "", f"{path}run/").status_code == 403
    run = yard.wait(send(people.operator, "", f"{path}run/").json()["uid"], "Running")
    assert (run.schedule_uid, run.owner, run.namespace, run.slot_at) == (
        schedule.uid,
        "operator",
        "speech",
        None,
    )
    assert run.due_at

    assert send(people.teammate, {"schedule": "@daily"}, path, "patch").status_code == 403
    edited = send(
        people.operator, {"schedule": "0 4 1 1 *", "job": job | {"image": "trainer:2"}}, path, "patch"
    ).json()
    assert (edited["schedule"], edited["time_zone"], edited["owner"]) == ("0 4 1 1 *", "Asia/Tokyo", "owner")
    assert (
        send(people.owner, {"concurrency_policy": "forbid"}, path, "patch").json()["concurrency_policy"]
        == "Forbid"
    )
    assert "trainer:2" in str(yard.live(schedule)["spec"])
    assert schedule.schedule_kind.timing(yard.live(schedule))["history_limit"] == 2

    assert send(people.owner, "", path, "delete").status_code == 200
    assert (yard.names(CRONS) + yard.names(CRON_JOBS), yard.names(runs)) == ([], [run.name])
    assert run.name in people.viewer.get(schedule.get_absolute_url()).text
    done = AuditEntry.objects.filter(uid=schedule.uid, outcome="done").order_by("id")
    assert [entry.action for entry in done] == ["create", "run", "edit", "edit", "delete"]


def test_runs_go_with_their_schedule_only_if_asked(yard, people):
    schedule = saved(people.owner, make.pytorch_job())
    run = send(people.owner, "", f"{schedule.uid}/run/").json()["uid"]
    people.owner.post("/schedules/act/", {"do": "delete", "uid": schedule.uid, "cancel_runs": "yes"})
    yard.wait(run, "Cancelled")


def test_a_past_job_and_a_written_schedule_are_accepted(yard, people):
    job = yard.start(make.job(queue="gpu", owner="owner"))
    act(people.owner, job, "cancel")
    assert send(people.viewer, {"schedule": RARELY, "from_job": job.uid}).status_code == 403
    assert send(people.teammate, {"schedule": RARELY, "from_job": job.uid}).json()["name"] == "train"
    for written in (make.cron_job(), make.cron()):
        assert send(people.owner, written).json()["owner"] == "owner"
    template = yard.live(Schedule.objects.get(name="hourly"))["spec"]["template"]
    assert template["kind"] == template["workload"]["kind"] == "PyTorchJob"
    form = {"manifest": yaml.safe_dump(make.cron("pasted")), "scheduled": "on", "schedule": "@daily"}
    page = people.owner.post("/jobs/new/yaml/", form)
    assert Schedule.objects.get(name="pasted").schedule == "@every 1h"
    assert page.url == Schedule.objects.get(name="pasted").get_absolute_url()


def test_a_template_is_checked_as_a_job_of_its_author(yard, people):
    privileged = make.job(hostNetwork=True)
    in_cron_job = make.cron_job()
    in_cron_job["spec"]["jobTemplate"]["spec"] = privileged["spec"]
    high = {"schedule": RARELY, "job": make.job(queue="gpu", priority="high")}
    for body in (
        in_cron_job,
        make.cron(run=privileged),
        high,
        {"schedule": RARELY, "job": make.job(namespace="nlp")},
    ):
        assert send(people.owner, body).status_code == 403
    schedule = saved(people.owner, make.job())
    assert send(people.owner, {"job": privileged}, f"{schedule.uid}/", "patch").status_code == 403
    theirs = eventually(Schedule.objects.filter(uid=make.uid(yard.create(make.cron(run=privileged)))).first)
    assert send(people.owner, "", f"{theirs.uid}/run/").status_code == 403
    assert not Job.objects.exists()


def test_mistakes_are_named(yard, people):
    def problem(body, *where):
        response = send(people.owner, body, *where)
        assert response.status_code == 400, response.json()
        return response.json()["problems"][0]

    cases = [
        ({"schedule": "0 0 * * 7"}, "schedule", "day of week"),
        ({"schedule": "0 0 30 2 *"}, "schedule", "never fires"),
        ({"time_zone": "Paris"}, "time_zone", "not a time zone"),
        ({"history_limit": -1}, "history_limit", "greater than"),
        ({"deadline": "2030-01-01T00:00:00Z"}, "deadline", "no such setting"),
        ({"schedul": ""}, "schedul", "no such field"),
        ({"job": None}, "job", "from_job"),
        ({"job": make.pytorch_job("a" * 44)}, "metadata.name", "at most 43"),
    ]
    for fields, field, words in cases:
        found = problem({"schedule": RARELY, "job": make.job(), **fields})
        assert (found["field"], words in found["message"]) == (field, True), found
    for written, word in (
        (make.cron(run=make.job(imagePul="x")), "imagePul"),
        (make.cron(schedule="@often"), "@often"),
    ):
        source = yaml.safe_dump(written)
        assert word in source.splitlines()[problem(source)["line"] - 1]
    path = f"{saved(people.owner, make.job()).uid}/"
    assert "only plain jobs" in problem({"job": make.pytorch_job("train")}, path, "patch")["message"]
    assert "renamed" in problem({"job": make.job("other")}, path, "patch")["message"]


def test_an_editor_never_undoes_what_was_changed_behind_it(yard, people):
    schedule = saved(people.owner, {"framework": "pytorch", "name": "nightly", "image": "trainer:1"})
    url = f"/jobs/new/?edit={schedule.uid}"
    opened = people.owner.get(url).context["timing"]["opened_as"]
    label = {"spec": {"template": {"workload": {"metadata": {"labels": {"by": "kubectl"}}}}}}
    yard.client.patch(CRONS, "speech", "nightly", schedule.uid, label)
    eventually(lambda: "by: kubectl" in people.owner.get(url, follow=True).text)
    form = {
        "framework": "pytorch",
        "image": "x",
        "roles.worker.replicas": "1",
        "schedule": RARELY,
        "opened_as": opened,
    }
    assert "changed since you opened it" in people.owner.post(url, form).text


def test_a_resume_says_first_that_kubernetes_will_start_a_run(yard, people):
    schedule = saved(people.owner, make.job(), suspended=True)
    long_ago = {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}}
    yard.client.patch(CRON_JOBS, "speech", schedule.name, schedule.uid, long_ago, "status")
    eventually(lambda: Schedule.objects.get().last_scheduled_at)
    answer = send(people.owner, "", f"{schedule.uid}/resume/?dry_run=true").json()
    assert (answer["suspended"], "start a run at once" in answer["warnings"][0]) == (True, True)


def test_the_admin_creates_and_edits(yard, people):
    form = {
        "schedule": RARELY,
        "time_zone": "UTC",
        "concurrency_policy": "Allow",
        "job": yaml.safe_dump(make.job()),
    }
    assert "would accept" in people.owner.post("/admin/jobs/schedule/add/", form | {"check": "1"}).text
    assert people.owner.post("/admin/jobs/schedule/add/", form).status_code == 302
    url = f"/admin/jobs/schedule/{Schedule.objects.get().id}/edit/"
    assert [each.get(url).status_code for each in (people.owner, people.viewer, people.outsider)] == [
        200,
        403,
        404,
    ]
    assert "hour field" in people.owner.post(url, form | {"schedule": "0 25 * * *"}).text
    people.owner.post(url, form | {"schedule": "0 5 1 1 *"})
    assert (Schedule.objects.get().schedule, AuditEntry.objects.latest("id").via) == ("0 5 1 1 *", "admin")


def test_the_preview(people):
    def preview(**query):
        return people.viewer.get("/api/v1/schedules/preview/", query)

    found = preview(schedule="30 1 * * *", time_zone="America/New_York", after="2026-10-31T12:00:00Z").json()[
        "next"
    ]
    assert (len(found), found[:2]) == (5, ["2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"])
    for query in ({}, {"schedule": "@every 1s"}, {"schedule": "@daily", "after": "9999-12-31T00:00:00Z"}):
        assert preview(**query).status_code == 400
