import pytest

from jobs.cluster import ClusterError
from jobs.formats.objects import Json, condition, dig
from sandbox import examples
from sandbox.resources import JOBS, MX_JOBS, PYTORCH_JOBS, WORKLOADS, manifest
from sandbox.standins.kueue.names import GATE_ANNOTATION, PRIORITY_LABEL, QUEUE_LABEL
from tests.sandbox.team import Team, eventually


def waits(team: Team, job: Json, words: str) -> bool:
    return eventually(lambda: words in condition(team.workload(job), "QuotaReserved").message)


def test_only_queued_jobs_are_suspended_at_creation(team: Team) -> None:
    assert team.submit(JOBS, "queued")["spec"]["suspend"] is True
    assert team.submit(PYTORCH_JOBS, "custom")["spec"]["runPolicy"]["suspend"] is True
    assert team.submit(JOBS, "free", queue="")["spec"]["suspend"] is False
    mxnet = manifest(MX_JOBS, "mxnet", team.name, metadata={"labels": {QUEUE_LABEL: "gpu"}}, spec={})
    assert team.create(mxnet)["spec"] == {}


def test_a_workload_describes_its_job(team: Team) -> None:
    job = team.submit(PYTORCH_JOBS, "train", pods=3, priority="high")
    workload = team.workload(job)
    assert workload["metadata"]["ownerReferences"][0]["uid"] == job["metadata"]["uid"]
    assert [(s["name"], s["count"]) for s in workload["spec"]["podSets"]] == [("master", 1), ("worker", 2)]
    assert workload["spec"]["priority"] == 10000
    assert workload["spec"]["priorityClassRef"] == {
        "group": "kueue.x-k8s.io",
        "kind": "WorkloadPriorityClass",
        "name": "high",
    }


def test_admission_is_by_priority_then_age(team: Team) -> None:
    team.set(team.local_queue, "spec", "stopPolicy", "Hold")
    low, older, newer = (
        team.workload(team.submit(PYTORCH_JOBS, name, gpus=4, priority=priority))
        for name, priority in (("a", "low"), ("z", "normal"), ("b", "normal"))
    )
    eventually(lambda: dig(team.fresh(team.local_queue), "status", "pendingWorkloads") == 3)
    assert condition(team.fresh(team.local_queue), "Active").reason == "Stopped"
    team.set(team.local_queue, "spec", "stopPolicy", "None")
    team.reaches(older, "Admitted")
    assert not any(condition(team.fresh(workload), "Admitted") for workload in (low, newer))


def test_queues_count_their_workloads_and_usage(team: Team) -> None:
    team.reaches(team.workload(team.submit(JOBS, "first", gpus=3)), "Admitted")
    waits(team, team.submit(JOBS, "second", gpus=2), "1 more needed")
    for queue in (team.local_queue, team.cluster_queue):
        eventually(lambda queue=queue: dig(team.fresh(queue), "status", "pendingWorkloads") == 1)
        status = team.fresh(queue)["status"]
        used = {item["name"]: item["total"] for item in status["flavorsReservation"][0]["resources"]}
        assert (status["admittedWorkloads"], used) == (
            1,
            {"cpu": "12", "memory": "72Gi", "nvidia.com/gpu": "3"},
        )


def test_preemption_takes_no_more_than_it_needs(team: Team) -> None:
    normal, low = (
        team.workload(team.submit(JOBS, name, gpus=2, priority=name)) for name in ("normal", "low")
    )
    team.reaches(low, "Admitted")
    team.reaches(team.workload(team.submit(JOBS, "high", gpus=2, priority="high")), "Admitted")
    assert condition(team.fresh(low), "Preempted")
    assert not condition(team.fresh(normal), "Evicted")


def test_pausing_takes_back_what_admission_added(team: Team) -> None:
    job = team.submit(JOBS, "train")
    team.running("train-")
    template = team.fresh(job)["spec"]["template"]
    assert template["spec"]["nodeSelector"]
    assert template["metadata"]["labels"]["kueue.x-k8s.io/podset"] == "main"
    team.set(team.workload(job), "spec", "active", False)
    eventually(lambda: team.fresh(job)["spec"] == job["spec"])


def test_a_running_job_can_only_swap_its_class(team: Team) -> None:
    classed, bare = team.submit(JOBS, "classed", priority="low"), team.submit(JOBS, "bare")
    eventually(lambda: not any(team.fresh(job)["spec"]["suspend"] for job in (classed, bare)))
    for job, key, value in (
        (classed, QUEUE_LABEL, "other"),
        (classed, PRIORITY_LABEL, None),
        (bare, PRIORITY_LABEL, "high"),
    ):
        with pytest.raises(ClusterError, match="field is immutable"):
            team.set(job, "metadata", "labels", key, value)
    team.set(classed, "metadata", "labels", PRIORITY_LABEL, "high")
    eventually(lambda: team.workload(classed)["spec"]["priority"] == 10000)


def test_a_label_does_not_replace_a_pod_priority_class(team: Team) -> None:
    draft = examples.job(JOBS, team.name, "train", queue="nope", priority="")
    draft["spec"]["template"]["spec"]["priorityClassName"] = "batch-low"
    job = team.create(draft)
    team.workload(job)
    team.set(job, "metadata", "labels", {PRIORITY_LABEL: "high", QUEUE_LABEL: "other"})
    waits(team, job, "LocalQueue other doesn't exist")
    assert team.workload(job)["spec"]["priority"] == 100


def test_a_paused_workload_follows_the_class_but_not_the_queue(team: Team) -> None:
    job = team.submit(JOBS, "train", gpus=8, priority="low")
    team.reaches(team.set(team.workload(job), "spec", "active", False), "Evicted")
    team.set(job, "metadata", "labels", {PRIORITY_LABEL: "high", QUEUE_LABEL: "other"})
    eventually(lambda: team.workload(job)["spec"]["priority"] == 10000)
    assert team.workload(job)["spec"]["queueName"] == "gpu"


def test_a_gated_job_waits_until_released(team: Team) -> None:
    job = team.submit(JOBS, "train", annotations={GATE_ANNOTATION: "example.com/review"})
    waits(team, job, "Admission is gated by: example.com/review")
    team.set(job, "metadata", "annotations", GATE_ANNOTATION, None)
    assert team.reaches(team.workload(job), "Admitted")


def test_resizing_a_job_replaces_its_workload(team: Team) -> None:
    job = team.submit(JOBS, "train", pods=6)
    waits(team, job, "> maximum capacity (4)")
    team.set(job, "spec", "parallelism", 2)
    team.running("train-", 2)
    assert [workload["spec"]["podSets"][0]["count"] for workload in team.objects(WORKLOADS)] == [2]
