"""Holding, draining and moving, and priority without a queue."""

import pytest

from jobs.models import Job, Queue
from sandbox.resources import LOCAL_QUEUES
from tests import builders as make
from tests.actions.conftest import act, post
from tests.actions.test_controls import answer
from tests.support import eventually


def on_queue(client, queue, verb):
    return client.post(f"/api/v1/queues/{queue.uid}/{verb}/")


@pytest.mark.parametrize("namespace", ["speech", ""], ids=["LocalQueue", "ClusterQueue"])
def test_a_queue_is_held_drained_and_reopened(yard, people, namespace):
    queue = Queue.objects.get(namespace=namespace, name="gpu" if namespace else "speech")
    allowed, refused = (people.operator, people.owner) if namespace else (people.admin, people.operator)
    running = yard.start(make.job("running", queue="gpu"))
    assert on_queue(refused, queue, "hold").status_code == 403
    try:
        assert answer(on_queue(allowed, queue, "hold")) == (200, "done")
        submitted = post(people.owner, make.job("later", queue="gpu")).json()
        assert "held or inactive" in submitted["warnings"][0]
        eventually(
            lambda: people.owner.get(f"/api/v1/jobs/{submitted['uid']}/").json()["reason"], "QueueInactive"
        )
        assert "This stops running." in allowed.get("/queues/act/", {"do": "drain", "uid": queue.uid}).text
        assert Job.objects.get(id=running.id).state == "Running"
        assert answer(on_queue(allowed, queue, "drain")) == (200, "done")
        yard.wait(running.uid, "Queued")
    finally:
        assert answer(on_queue(allowed, queue, "reopen")) == (200, "done")
    yard.wait(running.uid, "Running")


def test_a_job_that_can_never_fit_is_warned_of_and_moved_to_where_it_can(yard, people):
    other = yard.client.create(LOCAL_QUEUES, make.local_queue("large", cluster_queue="nlp")).object
    try:
        manifest = make.pytorch_job(queue="gpu", gpus=5)
        submitted = post(people.owner, manifest).json()
        assert submitted["warnings"] == [
            "Can never fit: it asks for 10 GPU (a100), and its queue gives at most 8."
        ]
        job = yard.wait(submitted["uid"], "Queued")
        assert "gpu, large" in act(people.owner, job, "queue", queue="larg").json()["detail"]
        assert answer(act(people.owner, job, "queue", queue="large")) == (200, "done")
        yard.wait(job.uid, "Running")
        assert "Suspend it first" in act(people.owner, job, "queue", queue="gpu").json()["detail"]
        act(people.owner, job, "suspend")
        assert eventually(lambda: act(people.owner, job, "queue", queue="gpu").json().get("queue"), "gpu")
    finally:
        yard.client.delete(LOCAL_QUEUES, "speech", "large", make.uid(other))


def test_without_kueue_a_priority_is_for_new_pods_and_restarts_nothing(yard, people):
    job = yard.start(make.pytorch_job(owner="owner"))
    pods = eventually(lambda: job.pods().count() == 2 and set(job.pods().values_list("uid", "stopping")))
    assert "Only new pods" in people.owner.get("/jobs/act/", {"do": "priority", "uid": job.uid}).text
    assert act(people.owner, job, "priority", priority_class="batch-high").status_code == 403
    response = act(people.owner, job, "priority", priority_class="batch-low")
    assert (*answer(response), response.json()["priority"]) == (200, "done", 100)
    assert set(job.pods().values_list("uid", "stopping")) == pods


def test_the_gang_switch_is_built_into_kueue_and_needs_a_scheduler_elsewhere(yard, people):
    asked = {"framework": "pytorch", "image": "x", "gang": True}
    assert post(people.owner, asked | {"queue": "gpu"}).status_code == 201
    assert post(people.owner, asked).json()["problems"][0]["field"] == "gang"
