"""Who is ahead, why a job waits, and when it will start."""

import random
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from benchmarks.history import simulate
from jobs import hints
from jobs.browse import likely, remembered
from jobs.browse.backtest import backtest
from jobs.browse.lines import line_of
from jobs.browse.outlook import outlooks
from jobs.browse.pools import pools_of
from jobs.browse.standing import standings
from jobs.models import Access, Job, PriorityClass, Queue, ReportedLine
from jobs.queues.forecast import Work, forecast
from jobs.schedules.plan import stamp
from tests import builders as make
from tests.builders import stored, uid
from tests.states.test_recordings import replay


def everyone(feed):
    return Access(superuser=True, clusters=(feed.cluster.id,))


def waiting(feed):
    jobs = list(Job.objects.filter(state__in=("Queued", "Pending")))
    return {job.name: standings(jobs, everyone(feed))[job.uid] for job in jobs}


def queued(feed, name, priority=0, namespace="speech", said="", **job):
    made = stored(make.job(name, namespace, queue="gpu", suspend=True, **job))
    workload = make.workload(made, priority)
    if said:
        workload["status"] = {"conditions": [{"type": "QuotaReserved", "status": "False", "message": said}]}
    feed(made, workload)
    return made


def test_a_line_that_is_followed_equals_one_that_is_read_afresh(feed, monkeypatch):
    chance, heard = random.Random(4), set()
    monkeypatch.setattr(hints, "announce", heard.update)
    monkeypatch.setattr(remembered, "_memory", remembered._Memory())
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    jobs = [stored(make.job(f"job-{index}", queue="gpu", suspend=True)) for index in range(12)]
    workloads = [make.workload(job) for job in jobs]
    del workloads[0]["metadata"]["ownerReferences"]
    feed(*jobs)
    remembered.remember(None)
    for _ in range(40):
        for workload in chance.sample(workloads, 3):
            workload["spec"] |= {"priority": chance.randrange(3), "active": chance.random() < 0.8}
            feed(workload, deleted=chance.random() < 0.1)
        remembered.remember(heard)
        heard.clear()
        (pool,) = pools_of(everyone(feed)).roots
        with monkeypatch.context() as patch:
            patch.setattr(remembered, "_memory", remembered._Memory())
            afresh = line_of(pool)
        assert (line_of(pool).ids, line_of(pool).gpus) == (afresh.ids, afresh.gpus)
    assert len(afresh.ids) > 5
    assert len(remembered._memory.followers) == 1


def test_the_order_and_the_victim_are_those_that_kueue_went_on_to_choose(feed):
    orders, messages, preempted = [], set(), set()
    for _ in replay(feed, "priority"):
        found = waiting(feed)
        orders.append("".join(sorted(found, key=lambda name: found[name].place.position)))
        messages |= {each.message for each in found.values()}
        if orders[-1] == "cb":
            (outlook,) = outlooks(
                Job.objects.get(name="b"), PriorityClass.objects.filter(name="high"), everyone(feed)
            )
            preempted = (outlook.position, outlook.may_preempt)
    assert (orders, preempted) == (["", "b", "bc", "cb", "ac", "c"], (1, ("a",)))
    assert "Preempted by b. Short of quota: it needs 4 GPU (a100), and 2 are free." in messages


def test_each_recorded_way_to_be_stuck_has_its_sentence(feed):
    seen = {
        (name, each.is_hopeless, each.message)
        for _ in replay(feed, "stuck")
        for name, each in waiting(feed).items()
    }
    assert seen >= {
        ("huge", True, "Can never fit: it asks for 16 GPU (a100), and its queue gives at most 4."),
        ("lost", True, "The queue nope does not exist."),
        ("lost", False, "The queue stuck is held or inactive."),
    }
    assert {(hopeless, "priority class" in words) for name, hopeless, words in seen if name == "noclass"} == {
        (True, True)
    }
    assert any("fits on no node" in words for name, _, words in seen if name == "nowhere")


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        (
            "couldn't assign flavors to pod set main: resource amd.com/gpu unavailable in ClusterQueue",
            "ExceedsQuota",
        ),
        ("workload namespace doesn't match ClusterQueue selector", "NamespaceNotAllowed"),
        (
            "couldn't assign flavors to pod set main: flavor a100 doesn't match node affinity",
            "NoMatchingFlavor",
        ),
        ("something that a later Kueue says", "Waiting"),
    ],
)
def test_other_causes_keep_kueues_own_words(feed, people, said, reason):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    job = people.viewer.get(f"/api/v1/jobs/{uid(queued(feed, 'a', said=said))}/").json()
    assert (job["reason"], job["raw_message"], job["hopeless"]) == (reason, said, reason != "Waiting")


def test_a_line_counts_everyone_and_names_only_those_in_sight(feed, people):
    queue = stored(make.cluster_queue(used=6, queueingStrategy="StrictFIFO"))
    feed(queue, stored(make.local_queue()), stored(make.local_queue(namespace="nlp")))
    queued(feed, "top-secret", 9, "nlp", gpus=4)
    mine = people.viewer.get(f"/api/v1/jobs/{uid(queued(feed, 'mine'))}/").json()
    assert (mine["position"], mine["gpus_ahead"], mine["reason"], mine["likely_start"]) == (
        2,
        4,
        "BehindOthers",
        None,
    )
    line = people.viewer.get(f"/api/v1/queues/{uid(queue)}/line/").json()["results"]
    assert [(each["position"], each["name"], each["gpus"]) for each in line] == [(1, None, 4), (2, "mine", 1)]
    for url in (f"/queues/{uid(queue)}/", "/"):
        assert "top-secret" not in people.viewer.get(url).text
    assert "needs 4 GPU (a100), and 2 are free" in people.admin.get(f"/queues/{uid(queue)}/").text


def test_kueues_own_order_is_used_while_it_is_of_the_same_jobs(feed):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    queued(feed, "a", 2)
    queued(feed, "b", 1)
    ReportedLine.objects.create(
        queue=Queue.objects.get(namespace=""), order=[["speech", "job-b", 1], ["speech", "job-a", 2]]
    )
    assert waiting(feed)["b"].place.position == 1
    queued(feed, "c", 0)
    assert waiting(feed)["b"].place.position == 2


@pytest.mark.sqlite
def test_joining_the_head_of_a_line_writes_only_the_newcomer(feed):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    for index in range(60):
        queued(feed, f"job-{index}")
    # The search index merges its own rows now and then. The test's rollback restores the trigger.
    connection.cursor().execute("DROP TRIGGER job_named")
    before = connection.connection.total_changes
    queued(feed, "urgent", 9)
    assert connection.connection.total_changes - before < 11
    assert waiting(feed)["urgent"].place.position == 1


def test_a_dead_replica_and_gpus_held_after_the_end_are_flagged(feed, people):
    job = stored(make.pytorch_job(), conditions=["Running"])
    crashed = {"state": {"terminated": {"exitCode": 1, "finishedAt": make.CREATED}}}
    feed(job, make.pod(job, "master-0"), make.pod(job, "worker-0", "Failed", containerStatuses=[crashed]))
    assert "Degraded.</b> worker-0 exited with code 1" in people.viewer.get("/").text
    feed(stored(job, conditions=["Failed"]))
    assert "Its pods still hold 1 GPU." in people.viewer.get("/jobs/").text


def test_the_queue_is_played_forward():
    hour = (3600.0,) * 5
    running = [Work(4, hour, elapsed=600), Work(4, limit=7200)]
    starts = [
        each and each.likeliest
        for each in forecast(8, running, [Work(8, hour), Work(4, hour), Work(9)], strict=False)
    ]
    assert starts == [7200, 3000, None]
    assert forecast(8, running, [Work(8, hour), Work(4, hour)], strict=True)[1].likeliest == 10800
    assert forecast(4, [Work(4)], [Work(4, hour)], strict=False) == [None]


def test_a_likely_start_comes_from_similar_past_jobs(feed, people):
    likely._past.cache_clear()  # Other tests have used the same ids.
    likely._forecast.cache_clear()
    now = timezone.now()
    feed(stored(make.cluster_queue(used=8)), stored(make.local_queue()))
    for index, minutes in enumerate((30, 35, 40, 45, 50, 55)):
        past = stored(
            make.job(f"sweep-{index}"),
            conditions=["Complete"],
            creationTimestamp=stamp(now - timedelta(days=1)),
        )
        began = now - timedelta(hours=2)
        past["status"] |= {
            "startTime": stamp(began),
            "completionTime": stamp(began + timedelta(minutes=minutes)),
        }
        feed(past)
    running = stored(
        make.job("sweep-7", queue="gpu", gpus=8), creationTimestamp=stamp(now - timedelta(seconds=630))
    )
    admitted = stored(make.workload(running), conditions=["QuotaReserved", "Admitted"])
    admitted["status"]["admission"] = {"clusterQueue": "speech"}
    feed(admitted, make.pod(running), running)
    queued(feed, "next")
    assert re.search("Likely to start in 19 to 45 min", people.viewer.get("/jobs/").text)


def test_the_backtest_scores_a_simulated_history(feed, capsys):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    call_command("backtest")
    assert capsys.readouterr().out.startswith("0 jobs waited")
    Job.objects.bulk_create(Job(cluster=feed.cluster, **fields) for fields in simulate(300, capacity=8))
    score = backtest(everyone(feed), 300)
    assert score.forecast > 50
    assert score.inside > 0.6
    assert score.error < score.median_error
