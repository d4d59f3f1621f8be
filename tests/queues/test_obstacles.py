"""Waits that the totals alone would explain wrongly."""

import pytest

from jobs.browse.likely import gpu_capacity
from jobs.browse.outlook import outlooks
from jobs.browse.pools import Pools
from jobs.browse.standing import standings
from jobs.models import Job, PriorityClass
from jobs.queues import yunikorn
from tests import builders as make
from tests.builders import stored, uid
from tests.queues.test_waiting import everyone, queued, waiting

GPU = "nvidia.com/gpu"


def two_flavors(a100_used, t4_used, **spec):
    queue = stored(make.cluster_queue(used=a100_used, **spec))
    t4 = {"name": "t4", "resources": [{"name": GPU, "nominalQuota": 8, "total": t4_used}]}
    queue["spec"]["resourceGroups"][0]["flavors"].append(t4)
    queue["status"]["flavorsReservation"].append(t4)
    return queue, stored(make.local_queue())


def admit(feed, name, gpus, flavor):
    job = stored(make.job(name, queue="gpu", gpus=gpus))
    workload = stored(make.workload(job), conditions=["QuotaReserved", "Admitted"])
    assigned = [{"flavors": {GPU: flavor}, "resourceUsage": {GPU: gpus}}]
    workload["status"]["admission"] = {"clusterQueue": "speech", "podSetAssignments": assigned}
    feed(workload, job)


def unqueued(**job):
    made = stored(make.job("asker", queue="gpu", suspend=True, **job))
    return made, make.workload(made)


def test_a_job_tied_to_a_flavor_waits_for_it_and_preempts_only_there(feed):
    feed(*two_flavors(8, 6, preemption={"withinClusterQueue": "LowerPriority"}))
    admit(feed, "on-a100", 8, "a100")
    admit(feed, "on-t4", 6, "t4")
    said = f"flavor t4 doesn't match node affinity, insufficient unused quota for {GPU} in flavor a100, "
    queued(feed, "asker", gpus=2, said=said + "2 more needed")
    assert waiting(feed)["asker"].message == "Short of quota: it needs 2 GPU (a100), and 0 are free."
    (outlook,) = outlooks(Job.objects.get(name="asker"), [PriorityClass(value=9)], everyone(feed))
    assert outlook.may_preempt == ("on-a100",)
    assert gpu_capacity(Pools(everyone(feed)).entered(feed.cluster.id, "Kueue", "speech", "gpu").line) == 0


@pytest.mark.parametrize(("flavor", "may_reclaim"), [("a100", True), ("t4", False)])
def test_a_job_reclaims_only_a_flavor_that_its_queue_has_lent(feed, flavor, may_reclaim):
    feed(*two_flavors(0, 8, cohortName="all", preemption={"reclaimWithinCohort": "Any"}))
    feed(stored(make.cluster_queue("borrower", used=16, cohortName="all")))
    queued(
        feed, "asker", gpus=2, said=f"insufficient unused quota for {GPU} in flavor {flavor}, 2 more needed"
    )
    (outlook,) = outlooks(Job.objects.get(name="asker"), [PriorityClass(value=9)], everyone(feed))
    assert outlook.may_reclaim == may_reclaim


def test_roles_can_take_a_flavor_each(feed):
    job, workload = unqueued(gpus=6)
    workload["spec"]["podSets"].append(workload["spec"]["podSets"][0] | {"name": "other"})
    feed(*two_flavors(8, 0), job, workload)
    assert waiting(feed)["asker"].reason == "WaitingForQuota"


def test_a_job_that_would_settle_for_fewer_pods_is_not_hopeless(feed):
    job, workload = unqueued()
    workload["spec"]["podSets"][0] |= {"count": 16, "minCount": 2}
    feed(stored(make.cluster_queue(used=8)), stored(make.local_queue()), job, workload)
    assert not waiting(feed)["asker"].is_hopeless


def test_a_held_queues_jobs_leave_the_line(feed):
    held = stored(make.local_queue(namespace="nlp"))
    held["spec"]["stopPolicy"] = "Hold"
    feed(stored(make.cluster_queue(used=8)), stored(make.local_queue()), held)
    queued(feed, "mine")
    queued(feed, "theirs", 9, "nlp")
    found = waiting(feed)
    assert (found["mine"].place.position, found["theirs"].place) == (1, None)
    assert found["theirs"].reason == "QueueInactive"


def test_preemption_does_not_hide_a_missing_queue(feed):
    job, workload = unqueued()
    conditions = [
        {"type": "QuotaReserved", "status": "False", "message": "LocalQueue gpu doesn't exist"},
        {"type": "Evicted", "status": "True", "reason": "Preempted"},
    ]
    feed(job, workload | {"status": {"conditions": conditions}})
    assert waiting(feed)["asker"].reason == "QueueMissing"


def test_the_overview_flags_a_job_that_kueue_has_not_judged(feed, people):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    assert "Nothing is stuck" in people.admin.get("/").text
    queued(feed, "huge", gpus=16)
    assert "Nothing is stuck" not in people.admin.get("/").text


def test_a_queue_without_its_cluster_queue_still_lists_its_jobs(feed, people):
    orphan = stored(make.local_queue())
    feed(orphan)
    queued(feed, "stranded", said="ClusterQueue speech is terminating or missing")
    assert waiting(feed)["stranded"].is_hopeless
    assert "stranded" in people.viewer.get(f"/queues/{uid(orphan)}/").text


def test_explaining_many_jobs_takes_no_query_for_each(feed, django_assert_max_num_queries):
    feed(stored(make.cluster_queue(used=8)), stored(make.local_queue()))
    for index in range(30):
        queued(feed, f"job-{index}")
    jobs = list(Job.objects.all())
    with django_assert_max_num_queries(12):
        assert len(standings(jobs, everyone(feed))) == 30


def test_a_job_short_of_room_in_a_topology_is_not_hopeless(feed):
    feed(stored(make.cluster_queue()), stored(make.local_queue()))
    too_big = (
        f"insufficient quota for {GPU} in flavor t4, previously considered podsets requests (0) "
        "+ current podset request (4) > maximum capacity (2)"
    )
    queued(feed, "too-big", gpus=4, said=too_big)
    queued(feed, "crowded", gpus=4, said=f'{too_big}, topology "racks" allows to fit only 1 out of 2 pod(s)')
    assert {name: each.is_hopeless for name, each in waiting(feed).items()} == {
        "too-big": True,
        "crowded": False,
    }


def test_only_a_gang_of_yunikorns_must_fit_whole(feed):
    feed(stored(make.cluster_queue()))
    (pool,) = Pools(everyone(feed)).all
    app = {"applicationID": "sweep", "applicationState": "Accepted", "pendingResource": {GPU: 16}}
    loose, gang = map(yunikorn.read_application, (app, app | {"placeholderData": [{"count": 16}]}))
    assert pool.shortages_of(loose, ever=True) == []
    assert [(each.needed, each.available) for each in pool.shortages_of(gang, ever=True)] == [(16, 8)]
