"""Cases that no recording holds."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.browse.standing import standings
from jobs.cluster.decoding import loads
from jobs.kinds import batch
from jobs.kinds.facts import State
from jobs.kinds.pod_security import beyond_baseline
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.mirror.ledger import Ledger
from jobs.mirror.sources import KINDS, JobUpdate, translate
from jobs.mirror.store import Complete, Report
from jobs.models import Access, Job, SyncState
from jobs.state import Surroundings
from tests import builders as make
from tests.builders import stored, uid
from tests.support import recording


def history(job):
    return list(job.transitions.values_list("state", flat=True))


def test_a_deleted_job_is_cancelled_and_kept(feed):
    job = stored(make.job())
    feed(job, make.pod(job))
    feed(job, deleted=True)
    assert history(feed.job(job)) == ["Pending", "Running", "Cancelled"]
    assert feed.job(job).manifest.load()["spec"] == job["spec"]


def test_a_job_missing_from_a_list_is_lost_unless_it_had_finished(feed):
    running, done, kept = (
        stored(make.job("a")),
        stored(make.job("b"), conditions=["Complete"]),
        stored(make.job("c")),
    )
    feed(running, done, kept)
    feed.store.complete(Complete(batch.JOB.key, frozenset({uid(kept)})))
    found = [(job.state, bool(job.deleted_at)) for job in map(feed.job, (running, done, kept))]
    assert found == [("Lost", True), ("Succeeded", True), ("Pending", False)]


def test_the_jobs_of_a_kind_that_is_no_longer_installed_are_lost(feed):
    job = stored(make.pytorch_job())
    feed(job)
    feed.store.report(Report(key_of(job), SyncState.MISSING))
    assert feed.job(job).state == "Lost"


def test_a_job_that_has_left_its_queue_is_no_longer_queued(feed):
    job = stored(make.job(queue="gpu", suspend=True))
    workload = make.workload(job)
    feed(job, workload)
    feed(workload, deleted=True)
    feed({**job, "metadata": {**job["metadata"], "labels": {}}})
    assert (history(feed.job(job)), feed.job(job).queue) == (["Queued", "Suspended"], "")


def test_a_crash_loop_is_named(feed):
    job = stored(make.job())
    states = {
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 3}},
    }
    feed(job, make.pod(job, containerStatuses=[states]))
    assert (feed.job(job).reason, feed.job(job).message) == (
        "Restarting",
        "pod-0 exited with code 3 on gpu-7.",
    )


def test_an_absurdly_deep_object_leaves_its_list_readable():
    deep = b'{"name": "[[", "spec": ' + b"[" * 2000 + b"]" * 2000 + b"}"
    assert [item["name"] for item in loads(b'[%s, {"name": "next"}]' % deep)] == ["[[", "next"]


def test_another_clusters_list_loses_nothing(feed):
    job = stored(make.job())
    feed(job)
    type(feed)("other").store.complete(Complete(batch.JOB.key, frozenset()))
    assert feed.job(job).state == "Pending"


def test_a_child_job_is_a_part_whatever_comes_first(feed):
    parent = stored(make.pytorch_job())
    child = stored(make.job("launcher"), by=parent)
    for obj in (make.pod(child), child, parent):
        feed(obj)
    assert [job.name for job in Job.objects.all()] == ["torch"]
    assert [pod.name for pod in feed.job(parent).pods()] == ["pod-0"]


def test_repeated_events_add_no_transition(feed):
    job = stored(make.job())
    pod = make.pod(job)
    for _ in range(3):
        feed(job, pod)
    assert history(feed.job(job)) == ["Pending", "Running"]


def test_a_failure_names_the_pod_and_its_limit(feed):
    job = stored(make.job())
    killed = {"name": "train", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}
    pod = make.pod(job, "worker-3", "Failed", containerStatuses=[killed])
    pod["spec"]["containers"][0]["resources"]["limits"]["memory"] = "32Gi"
    feed(stored(job, conditions=["Failed"]), pod)
    assert feed.job(job).message == "worker-3 ran out of memory (limit 32 GiB) on gpu-7."


def test_an_image_that_cannot_be_pulled_is_named(feed):
    job = stored(make.job())
    waiting = {"name": "train", "image": "trainer:1", "state": {"waiting": {"reason": "ErrImagePull"}}}
    feed(job, make.pod(job, phase="Pending", containerStatuses=[waiting]))
    assert (feed.job(job).state, feed.job(job).message) == (
        "Pending",
        "pod-0 cannot pull the image trainer:1.",
    )


def test_an_object_that_cannot_be_written_holds_back_no_other(feed, caplog):
    good = [stored(make.job(f"good-{index}")) for index in range(5)]
    updates = [translate(key_of(job), job, None) for job in good]
    updates.insert(
        2, JobUpdate(batch.JOB, "bad", {"metadata": {"uid": "bad"}, "spec": object()}, updates[0].fate)
    )
    feed.store.update(updates)
    assert Job.objects.count() == 5
    assert "Skipped the object bad" in caplog.text


def test_the_line_is_by_priority_then_age_across_the_queues_of_one_cluster_queue(feed):
    feed(stored(make.cluster_queue()), stored(make.cluster_queue("vision")))
    feed(make.stored(make.local_queue()), stored(make.local_queue(namespace="nlp")))
    feed(stored(make.local_queue(namespace="vision", cluster_queue="vision")))
    cases = [
        ("old", "speech", 0, 1),
        ("new", "nlp", 0, 2),
        ("urgent", "speech", 9, 3),
        ("apart", "vision", 0, 4),
    ]
    for name, namespace, priority, second in cases:
        job = stored(make.job(name, namespace, queue="gpu", suspend=True))
        feed(job, make.workload(job, priority, creationTimestamp=f"2027-01-01T10:00:0{second}Z"))
    jobs = list(Job.objects.all())
    found = standings(jobs, Access(superuser=True, clusters=(feed.cluster.id,)))
    assert {job.name: found[job.uid].place.position for job in jobs} == {
        "urgent": 1,
        "old": 2,
        "new": 3,
        "apart": 1,
    }


JUNK = st.sampled_from(
    [None, True, -1, 10**18, 1.5, "", "x", "0001-01-01T00:00:00+23:00", [], [None], {}, {"a": []}]
)


def slots(value):
    """Every (container, key) inside a value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.fixture(scope="module")
def real_objects():
    lines = [
        line
        for name in ("stuck", "pytorchjob", "mpijob", "jobset", "kubedl-cron")
        for line in recording(name)
    ]
    return [line["object"] for line in lines if "object" in line and key_of(line["object"]) in KINDS]


@given(st.data())
def test_any_field_may_hold_anything(real_objects, data):
    obj = copy.deepcopy(real_objects[data.draw(st.integers(0, len(real_objects) - 1))])
    key, places = key_of(obj), list(slots({part: obj[part] for part in ("spec", "status") if part in obj}))
    for index in data.draw(st.lists(st.integers(0, max(len(places) - 1, 0)), max_size=30)) if places else ():
        container, slot = places[index]
        container[slot] = data.draw(JUNK)
    update = translate(key, obj, None)
    if isinstance(update, JobUpdate):
        ledger = Ledger(update.kind, update.manifest)
        ledger.settle(Surroundings(), translate("Pod", make.pod(obj), None).facts.created_at)
        assert ledger.facts.state in list(State)
        assert 0 <= ledger.facts.gpus < 2**31
        assert isinstance(beyond_baseline(JOB_KINDS[key], obj), list)
    elif update:
        assert update.facts.uid == uid(obj)
