from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from jobs.controllers.slots import NOT_STARTED
from jobs.models import Cluster, Gap, Grant, Job, Schedule, Transition
from jobs.models.schedules import UNSEEN
from jobs.notifications.models import Destination, Message, Obstacle
from jobs.schedules import plan
from tests import builders as b
from tests.conftest import Feed
from tests.notifications.conftest import ended, stamp, subscribe


@pytest.fixture(autouse=True)
def _followed(world, people, receiver):
    receiver()
    subscribe(people.viewer)
    world.imported()
    world.wait(60)


def unpullable(job):
    status = {"image": "nope:1", "state": {"waiting": {"reason": "ErrImagePull"}}}
    return b.pod(job, phase="Pending", containerStatuses=[status])


def test_a_failure_is_told_once_with_the_cause_that_came_late_and_a_link(world, feed, people):
    subscribe(people.owner, "")
    job = world.run(owner="owner")
    feed(ended(job))
    world.collector()
    killed = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": stamp()}}
    feed(b.pod(job, "worker-3", "Failed", containerStatuses=[{"name": "train", "state": killed}]))
    assert world.titles() == ["speech/train failed"]
    cause, _, link = Message.objects.get().body.splitlines()
    assert cause == "worker-3 ran out of memory on gpu-7."
    assert link == f"https://example.org/runyard/jobs/{b.uid(job)}/"


def test_a_restart_or_a_relist_repeats_nothing(world, feed):
    done, stuck = ended(world.run(), "Complete"), b.stored(b.job("stuck"))
    objects = [done, stuck, unpullable(stuck)]
    for _ in range(3):
        feed(*objects)
        assert world.titles() == ["speech/train finished", "speech/stuck cannot start"]
        world.restart()


def test_jobs_that_failed_while_runyard_was_down_are_told(world, feed):
    known = world.run("known")
    world.titles()
    world.wait(3600)
    failures = [ended(known), ended(b.stored(b.job("unseen"), creationTimestamp=stamp()))]
    world.wait(3600)
    world.restart()
    feed(*failures)
    assert world.titles() == ["speech/known failed", "speech/unseen failed"]


def test_the_first_import_of_another_cluster_is_silent(world):
    other, stuck, running = Feed("other"), b.stored(b.job("stuck")), b.stored(b.job("running"))
    other(ended(b.stored(b.job())), stuck, unpullable(stuck), running, b.stored(b.cron_job()))
    world.imported(other)
    slot = timezone.now() - timedelta(seconds=5)
    Gap.objects.create(schedule=Schedule.objects.get(), first=slot, last=slot, slots=1, reason=NOT_STARTED)
    assert world.titles() == []
    world.wait(60)
    other(ended(running))
    assert world.titles() == ["speech/running failed"]


def test_each_preemption_is_told_but_not_one_that_was_only_found(world, feed):
    job = b.stored(b.job(queue="gpu", suspend=True))
    entry = b.workload(job)
    evicted = entry | {
        "status": {"conditions": [{"type": "Evicted", "status": "True", "reason": "Preempted"}]}
    }
    admitted = entry | {"status": {"conditions": [{"type": "Admitted", "status": "True"}]}}
    feed(evicted, job)
    assert world.titles() == []
    for count in (1, 2):
        feed(admitted)
        feed(evicted)
        assert world.titles() == ["speech/train was preempted"] * count


def test_a_preemption_that_fails_a_job_is_one_message(world, feed, people, receiver):
    receiver("Preemptions")
    subscribe(people.owner, destination="Preemptions", events=["preempted"])
    feed(ended(world.run(), reason="PreemptionByScheduler"))
    assert world.titles() == ["speech/train failed"] * 2
    assert Message.objects.values("destination").distinct().count() == 2


def test_an_obstacle_is_told_if_it_lasts_and_forgotten_with_its_job(world, feed):
    brief, lasting = b.stored(b.job("brief")), b.stored(b.job("lasting"))
    feed(brief, pod := unpullable(brief), lasting, unpullable(lasting))
    world.collector()
    feed(pod | {"status": {"phase": "Running"}})
    assert world.titles() == ["speech/lasting cannot start"]
    assert "cannot pull the image nope:1" in Message.objects.get().body
    Job.objects.all().delete()
    assert len(world.titles()) == 1
    assert not Obstacle.objects.exists()


def test_only_missed_slots_are_told(world, feed):
    feed(b.stored(b.cron_job()))
    for reason in (plan.SUSPENDED, plan.STILL_RUNNING, UNSEEN, plan.NOT_RUNNING):
        now = timezone.now()
        Gap.objects.create(schedule=Schedule.objects.get(), first=now, last=now, slots=2, reason=reason)
    assert world.titles() == ["speech/nightly missed a run"]
    assert f"{plan.NOT_RUNNING} 2 runs in a row" in Message.objects.get().body


def test_a_row_that_commits_after_a_higher_id_is_not_lost(world, feed):
    feed(ended(world.run("slow")))
    late = Transition.objects.last()
    Transition.objects.filter(id=late.id).delete()
    feed(ended(world.run("quick")))
    assert world.titles() == ["speech/quick failed"]
    world.wait(58)
    late.save()
    assert world.titles() == ["speech/quick failed", "speech/slow failed"]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda: Grant.objects.all().delete(), id="role taken away"),
        pytest.param(lambda: User.objects.update(is_active=False), id="deactivated"),
        pytest.param(lambda: Destination.objects.update(namespaces="vision"), id="destination restricted"),
        pytest.param(lambda: Destination.objects.update(enabled=False), id="destination off"),
        pytest.param(lambda: Cluster.objects.update(configured=False), id="cluster out of sight"),
    ],
)
def test_rights_are_checked_when_the_message_is_made(world, feed, people, change):
    subscribe(people.owner, "")
    feed(ended(world.run(owner="owner")))
    change()
    assert world.titles() == []


def test_people_get_only_what_they_asked_for_from_when_they_asked(world, feed, people, receiver):
    mine = receiver("Mine", "/{username}").destination
    feed(ended(world.run("earlier", owner="owner")))
    subscribe(people.owner, "", "Mine", ["failed"])
    subscribe(people.teammate, "speech", "Mine", ["finished"])
    feed(ended(world.run("own", owner="owner")), ended(world.run("good", owner="owner"), "Complete"))
    feed(ended(world.run("theirs")), ended(world.run("hidden", namespace="vision", owner="owner")))
    world.titles()
    assert set(mine.messages.values_list("address", "title")) == {
        ("owner", "speech/own failed"),
        ("teammate", "speech/good finished"),
    }


def test_text_from_the_cluster_stays_text(world, feed):
    words = "@everyone <!channel> <b>x</b> [a](https://example.org) `c` *d* _e_\r\nBcc: x max_steps"
    feed(ended(world.run(owner="@here\n"), message=words))
    world.titles()
    cause, facts, _ = Message.objects.get().body.splitlines()
    assert not [each for each in (*"@<>[]`*", "://", " _") if each in cause + facts]
    assert "max_steps" in cause


@pytest.mark.sqlite
def test_idle_writes_nothing_and_reads_no_history(world, feed):
    stuck = b.stored(b.job("stuck"))
    feed(ended(world.run()), stuck, unpullable(stuck))
    world.titles()
    world.wait(120)
    world.titles()
    with CaptureQueriesContext(connection) as queries:
        world.collector()
    for query in queries.captured_queries:
        assert query["sql"].startswith("SELECT")
        steps = [row[-1] for row in connection.cursor().execute(f"EXPLAIN QUERY PLAN {query['sql']}")]
        assert not [step for step in steps if step.startswith(("SCAN jobs_job", "SCAN jobs_transition"))]
