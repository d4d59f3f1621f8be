"""A retry creates no second job, whichever reply was lost."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client as Browser

from jobs.cluster import Client, ClusterError
from jobs.formats import manifests
from jobs.models import Cluster, Job, Schedule
from sandbox.resources import CRON_JOBS, JOBS
from tests import builders as b
from tests.conftest import Feed
from tests.support import eventually

UNNAMED = b.job(suspend=True) | {"metadata": {"generateName": "sweep-", "namespace": "speech"}}


@pytest.fixture
def lose_reply(monkeypatch):
    """Once called, the API server carries out the next creation of a job and its answer never arrives."""
    create, armed = Client.create, []

    def lossy(self, resource, obj, **options):
        created = create(self, resource, obj, **options)
        if armed and resource.kind in ("Job", "CronJob") and not options.get("dry_run"):
            armed.clear()
            raise ClusterError(0, "no answer (connection reset by peer)")
        return created

    monkeypatch.setattr(Client, "create", lossy)
    return lambda: armed.append(True)


def send(client, path, body=None, key="one"):
    return client.post(f"/api/v1/{path}", body or {}, "application/json", headers={"Idempotency-Key": key})


def key_in(page):
    return re.search(r'name="once" value="([^"]+)"', page.text)[1]


def test_rest_creates_once_for_each_key(yard, people, lose_reply):
    old = yard.start(b.job("old", suspend=True), "Suspended")
    timed = {"job": UNNAMED, "schedule": "0 2 1 1 *"}
    lose_reply()
    assert send(people.owner, "schedules/", timed).status_code == 502
    nightly = send(people.owner, "schedules/", timed).json()
    assert (yard.names(CRON_JOBS), nightly["outcome"]) == ([nightly["name"]], "unchanged")
    ways = {"jobs/": UNNAMED, f"jobs/{old.uid}/rerun/": None, f"schedules/{nightly['uid']}/run/": None}
    for count, (path, body) in enumerate(ways.items(), 2):
        lose_reply()
        assert send(people.owner, path, body, path).status_code == 502
        eventually(Job.objects.count, count)  # Now a rerun would choose the next name.
        first, second = (send(people.owner, path, body, path) for _ in range(2))
        assert (first.status_code, first.json()["uid"]) == (201, second.json()["uid"])
        assert len(yard.names(JOBS)) == count
    assert send(people.owner, "jobs/", b.job("other"), "jobs/").status_code == 400
    assert send(people.teammate, "jobs/", UNNAMED, "jobs/").json()["outcome"] == "done"


def test_forms_create_once_for_each_key(yard, people, lose_reply):
    old = yard.start(b.job("old", suspend=True), "Suspended")
    nightly = b.uid(yard.create(b.cron_job(owner="owner")))
    eventually(Schedule.objects.exists)
    described = {"framework": "job", "image": "busybox", "namespace": "speech", "roles.worker.replicas": "1"}
    ways = {
        "/jobs/new/": described,
        "/jobs/new/yaml/": {"manifest": manifests.dump(UNNAMED)},
        "/jobs/act/": {"do": "rerun", "uid": old.uid},
        "/schedules/act/": {"do": "run", "uid": nightly},
    }
    for count, (path, data) in enumerate(ways.items(), 2):
        lose_reply()
        unsure = people.owner.post(path, data | {"once": key_in(people.owner.get(path, data))})
        assert "did not confirm" in unsure.text
        eventually(Job.objects.count, count)
        first, second = (people.owner.post(path, data | {"once": key_in(unsure)}) for _ in range(2))
        assert first.url == second.url == Job.objects.latest("id").get_absolute_url()
        assert len(yard.names(JOBS)) == count


def test_a_job_that_has_come_and_gone_is_not_created_again(yard, people, lose_reply):
    lose_reply()
    send(people.owner, "jobs/", UNNAMED)
    job = eventually(Job.objects.first)
    yard.client.delete(JOBS, job.namespace, job.name, job.uid)
    assert send(people.owner, "jobs/", UNNAMED).json()["uid"] == job.uid
    assert yard.names(JOBS) == []


def test_attempts_at_the_same_moment_create_one_job(yard, people):
    def attempt(_):
        browser = Browser()
        browser.cookies = people.owner.cookies
        try:
            return send(browser, "jobs/", UNNAMED).json()["uid"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(attempt, range(4)))) == 1
    assert len(yard.names(JOBS)) == 1


def test_a_refusal_frees_the_key_and_a_stranger_is_not_taken_for_ours(yard, people):
    yard.create(b.job("taken", suspend=True))
    assert send(people.owner, "jobs/", b.job("taken")).status_code == 409
    assert send(people.owner, "jobs/", b.job("free", suspend=True)).status_code == 201


def test_a_job_and_its_rerun_go_to_the_named_cluster_while_another_is_away(yard, people):
    name = Cluster.objects.get().name
    Feed("away")
    made = send(people.owner, f"jobs/?cluster={name}", UNNAMED).json()
    assert send(people.owner, f"jobs/{made['uid']}/rerun/", key="two").json()["cluster"] == name
