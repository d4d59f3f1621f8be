"""Our Cron controller, on the real API server. A slot is brought forward by backdating the Cron's status."""

import threading
import time
from datetime import timedelta

import pytest
import yaml
from django.core.management import CommandError, call_command
from django.db import OperationalError
from django.utils import timezone

from jobs.cluster import Client, ClusterError
from jobs.cluster.resource import CRDS
from jobs.controllers import Controllers
from jobs.controllers.cron import loop
from jobs.models import Cluster, Job, Schedule
from jobs.schedules import crd, plan
from sandbox import crds
from sandbox.resources import CRONS, KUBEDL_TF_JOBS, PYTORCH_JOBS
from tests import builders as make
from tests.browser.conftest import Runyard
from tests.support import eventually, shared, upstream_crds


def scheduled(yard, manifest):
    created = yard.create(manifest)
    rows = Schedule.objects.filter(uid=make.uid(created), manifest__status__has_key="observed")
    return eventually(rows.first)


def status(yard, schedule):
    return yard.live(schedule)["status"]


def bring_forward(yard, schedule, slots=1, wait=True):
    time.sleep(1)  # So that this slot differs from the last.
    slot = timezone.now().replace(microsecond=0)
    patch = {"status": {"settledUntil": plan.stamp(slot - timedelta(hours=slots))}}
    yard.client.patch(CRONS, schedule.namespace, schedule.name, schedule.uid, patch, "status")
    if wait:
        eventually(
            lambda: (
                (now := status(yard, schedule))["settledUntil"] == plan.stamp(slot) and "starting" not in now
            )
        )
    return f"{schedule.name}-{int(slot.timestamp())}"


def gaps(schedule):
    return [(gap.state, gap.slots, gap.reason) for gap in schedule.gaps.order_by("first")]


@pytest.mark.parametrize(("policy", "left"), [("Allow", [0, 1]), ("Forbid", [0]), ("Replace", [1])])
def test_each_concurrency_policy(yard, policy, left):
    schedule = scheduled(yard, make.cron(concurrencyPolicy=policy))
    names = [bring_forward(yard, schedule), bring_forward(yard, schedule)]
    expected = [names[index] for index in left]
    eventually(lambda: [each["name"] for each in status(yard, schedule)["active"]], expected)
    assert yard.names(PYTORCH_JOBS) == expected
    eventually(lambda: gaps(schedule), [("Skipped", 1, plan.STILL_RUNNING)] if policy == "Forbid" else [])
    assert status(yard, schedule)["lastScheduleTime"] == plan.stamp(
        Job.objects.get(name=expected[-1]).slot_at
    )
    run = yard.live(Job.objects.get(name=expected[0]))["metadata"]
    assert (run["labels"]["kubedl.io/cron-name"], run["ownerReferences"][0]["uid"]) == (
        "hourly",
        schedule.uid,
    )
    assert set(Job.objects.values_list("owner", flat=True)) == {"owner"}


def test_old_runs_leave_the_cluster_but_not_our_history(yard):
    schedule = scheduled(yard, make.cron(run=make.job(seconds=0), historyLimit=1))
    names = [bring_forward(yard, schedule), bring_forward(yard, schedule, slots=4)]
    eventually(lambda: yard.names(yard.resource(Job.objects.first())), names[1:])
    eventually(
        lambda: [(run.state, bool(run.deleted_at)) for run in schedule.runs().order_by("id")],
        [("Succeeded", True), ("Succeeded", False)],
    )
    eventually(
        lambda: [(each["object"]["name"], each["status"]) for each in status(yard, schedule)["history"]],
        [(names[1], "Succeeded")],
    )
    assert gaps(schedule) == [("Missed", 3, plan.NOT_RUNNING)]


def test_what_cannot_run_says_why_and_starts_nothing(yard, people):
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": make.template()["spec"]}
    for name, fields, words in (
        ("pod", {"run": pod}, "only the kinds"),
        ("typo", {"schedule": "0 25 * * *"}, "hour field"),
    ):
        schedule = scheduled(yard, make.cron(name, **fields))
        assert words in status(yard, schedule)["message"]
        assert (schedule.due_at, people.viewer.get(f"/api/v1/schedules/{schedule.uid}/").json()["state"]) == (
            None,
            "Invalid",
        )
    assert (
        people.owner.post(f"/api/v1/schedules/{Schedule.objects.get(name='pod').uid}/run/").status_code == 400
    )
    refused = scheduled(yard, make.cron("refused", run=make.job(restartPolicy="Always")))
    bring_forward(yard, refused)
    shown = people.viewer.get(f"/api/v1/schedules/{refused.uid}/").json()
    assert (shown["state"], shown["last_scheduled_at"], Job.objects.count()) == ("Overdue", None, 0)
    assert "restartPolicy" in shown["message"]


@pytest.mark.parametrize("lost", ["the request", "the reply"])
def test_a_write_that_fails_is_finished_later_and_only_once(yard, monkeypatch, lost):
    schedule, real, calls = scheduled(yard, make.cron()), Client.create, []

    def fail_once(self, *arguments, **options):
        calls.append(lost)
        if len(calls) > 1 or lost == "the reply":
            real(self, *arguments, **options)
        if len(calls) == 1:
            raise ClusterError(0, "no answer")

    monkeypatch.setattr(Client, "create", fail_once)
    with Controllers():  # A second replica.
        name = bring_forward(yard, schedule)
    assert (yard.names(PYTORCH_JOBS), gaps(schedule)) == ([name], [])


def test_the_status_is_kept_up_after_the_database_fails(yard, monkeypatch):
    schedule = scheduled(yard, make.cron())
    name = bring_forward(yard, schedule)
    job = yard.wait(Job.objects.get(name=name).uid, "Running")
    real, failures = Schedule.from_db, [OperationalError("the connection was closed")]

    def fail_once(model, *arguments, **options):
        if threading.current_thread().name.startswith("cron status") and failures:
            raise failures.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(loop, "RETRY_SECONDS", 0)
    time.sleep(0.6)  # One tick, so that the start of the run has been dealt with.
    monkeypatch.setattr(Schedule, "from_db", classmethod(fail_once))
    yard.client.delete(PYTORCH_JOBS, job.namespace, job.name, job.uid)
    eventually(lambda: "active" in status(yard, schedule), False)
    assert not failures


@pytest.mark.parametrize(("directory", "runner"), [("kubedl", "KubeDL"), ("cron-operator", "cron-operator")])
def test_it_stands_down_for_another_crd(yard, sandbox, people, monkeypatch, directory, runner):
    monkeypatch.setenv("KUBECONFIG", str(sandbox.kubeconfig))
    schedule = scheduled(yard, make.cron())
    (theirs,) = (each for each in upstream_crds(directory) if each["metadata"]["name"] == crd.NAME)
    try:
        crds.apply(yard.client, [theirs])
        overdue = {
            "status": {
                "lastScheduleTime": plan.stamp(timezone.now() - timedelta(hours=2)),
                "settledUntil": None,
            }
        }
        yard.client.patch(CRONS, "speech", schedule.name, schedule.uid, overdue, "status")
        eventually(lambda: Cluster.objects.get().cron_runner, runner)
        with pytest.raises(CommandError, match=f"probably by {runner}"):
            call_command("install_cron")
        assert people.owner.post(f"/api/v1/schedules/{schedule.uid}/suspend/").json()["suspended"]
        assert (
            "will start a run at once"
            in people.owner.get(f"/schedules/act/?do=resume&uid={schedule.uid}").text
        )
        body = {"schedule": "@daily", "job": {"framework": "jax", "image": "x"}}
        answer = people.owner.post(
            "/api/v1/schedules/?dry_run=true", body, content_type="application/json"
        ).json()
        assert runner in str(answer.get("warnings", answer["detail"]))
        time.sleep(1)
        assert yard.names(PYTORCH_JOBS) == []
        yard.client.request("DELETE", CRDS.path(name=crd.NAME))
        eventually(lambda: not yard.client.find(CRDS, "", crd.NAME))
        assert (
            "install_cron"
            in people.owner.post("/api/v1/schedules/", body, content_type="application/json").json()["detail"]
        )
        for _ in range(2):
            call_command("install_cron")
        eventually(lambda: Cluster.objects.get().cron_runner, "Runyard")
    finally:
        crds.apply(yard.client, [crd.definition()])


def test_the_documented_cron_fires_once_for_each_slot_across_kill_9(sandbox, release, tmp_path):
    documented = yaml.safe_load(shared("upstream/examples/kubedl/docs__hello-cron-tf.yaml").read_text())
    documented["metadata"]["namespace"], documented["spec"]["schedule"] = "default", "* * * * *"
    client, runyard = sandbox.client, Runyard(tmp_path)

    def slots():
        return [
            int(run["metadata"]["name"].removeprefix("hello-cron-tf-"))
            for run in client.objects(KUBEDL_TF_JOBS)
        ]

    def start():
        runyard.start("--kubeconfig", str(release.kubeconfig))

    def kill():
        runyard.process.kill()
        runyard.process.wait()

    time.sleep(
        60 - time.time() % 60 if time.time() % 60 > 35 else 0
    )  # Room for two starts before the next slot.
    first = int(time.time() // 60 * 60)
    created = client.create(CRONS, documented).object
    earlier = {"status": {"settledUntil": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(first - 1))}}
    client.patch(CRONS, "default", "hello-cron-tf", make.uid(created), earlier, "status")
    try:
        start()
        eventually(slots, [first])
        kill()
        start()
        time.sleep(max(0, first + 60.015 - time.time()))  # In the midst of starting the next.
        kill()
        start()
        eventually(lambda: client.get(CRONS, "default", "hello-cron-tf")["status"].get("active", [None])[1:])
        assert slots() == [first, first + 60]
        eventually(lambda: "Running" in str(client.objects(KUBEDL_TF_JOBS)[-1].get("status")))
    finally:
        kill()
        client.delete(CRONS, "default", "hello-cron-tf", make.uid(created))
        eventually(slots, [])
