import json
from dataclasses import replace

import pytest

from jobs.describe.build import build
from jobs.describe.description import Description
from jobs.formats.problems import BadInput
from jobs.formats.typed import validated
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.queues import gangs, task_groups, volcano
from jobs.schedules.kinds import CRON, blank_for
from tests import builders as make
from tests.builders import stored, uid
from tests.describe.test_build import offer

GROUPS = "yunikorn.apache.org/task-groups"


def ganged(scheduler, gang=True, **fields):
    roles = {"worker": {"replicas": 3, "gpus": 2, "cpu": "1500m"}}
    asked = validated(
        Description, {"framework": "job", "name": "a", "image": "x", "roles": roles, "gang": gang, **fields}
    )
    job = build(asked, replace(offer(), gang_schedulers=(scheduler,)))
    gangs.write(kind := JOB_KINDS[key_of(job)], job, scheduler, "root.a", asked.gang, "a-1")
    return kind, job


def test_yunikorn_gets_a_group_for_each_role_with_its_effective_request():
    roles = {"chief": {"cpu": 2, "memory": "1Gi"}, "worker": {"replicas": 3, "gpus": 2}}
    fields = {
        "framework": "tensorflow",
        "roles": roles,
        "tensorboard": {"cpu": "500m"},
        "node_selector": {"zone": "a"},
    }
    kind, job = ganged("YuniKorn", {"timeout": "5m", "style": "Soft"}, **fields)
    for role in kind.roles(job):
        annotations = role.template["metadata"]["annotations"]
        assert json.loads(annotations[GROUPS]) == [
            {
                "name": "chief",
                "minMember": 1,
                "minResource": {"cpu": "2.5", "memory": "1073741824"},
                "nodeSelector": {"zone": "a"},
            },
            {
                "name": "worker",
                "minMember": 3,
                "minResource": {"nvidia.com/gpu": "2"},
                "nodeSelector": {"zone": "a"},
            },
        ]
        assert (
            annotations["yunikorn.apache.org/schedulingPolicyParameters"]
            == "placeholderTimeoutInSeconds=300 gangSchedulingStyle=Soft"
        )
    assert list(task_groups.mismatches(kind, job)) == []


def test_each_scheduled_run_is_an_application_of_its_own():
    _, job = ganged("YuniKorn")
    schedule = stored(blank_for(job))
    CRON.set_job(schedule, job)
    ids = {
        CRON.run_of(schedule, name)["spec"]["template"]["metadata"]["labels"]["yunikorn.apache.org/app-id"]
        for name in ("a-60", "a-120")
    }
    assert (schedule["kind"], len(ids)) == ("Cron", 2)


@pytest.mark.parametrize(
    ("old", "new", "words", "breaks"),
    [
        ('"minMember": 3', '"minMember": 4', "minMember of 4, and 3 pods", True),
        ('"cpu": "1.5"', '"cpu": "1"', "reserves 1 of cpu, and its pods ask for 1.5", True),
        ('"cpu": "1.5"', '"cpu": "2"', "reserves 2 of cpu", False),
        ('"pod"', '"wroker"', "not one of: wroker", True),
        ('"minMember"', '"nodeSelector": {"a": "b"}, "minMember"', "differ in nodeSelector", True),
        ("[", "", "not JSON", True),
    ],
)
def test_task_groups_that_do_not_match_their_pods_are_caught(old, new, words, breaks):
    kind, job = ganged("YuniKorn")
    annotations = job["spec"]["template"]["metadata"]["annotations"]
    annotations[GROUPS] = annotations[GROUPS].replace(old, new)
    ((_, why, is_broken),) = task_groups.mismatches(kind, job)
    assert (words in why, is_broken) == (True, breaks), why


def test_volcano_and_coscheduling_get_their_own_fields():
    assert ganged("Volcano")[1]["metadata"]["annotations"]["scheduling.volcano.sh/group-min-member"] == "3"
    policy = ganged("coscheduling", {"timeout": "1m"}, framework="jax")[1]["spec"]["runPolicy"][
        "schedulingPolicy"
    ]
    assert (policy["minAvailable"], policy["scheduleTimeoutSeconds"]) == (3, 60)
    for scheduler, gang in (("coscheduling", True), ("Volcano", {"style": "Hard"})):
        with pytest.raises(BadInput, match=scheduler):
            ganged(scheduler, gang)


def test_a_pod_group_says_why_a_volcano_job_waits(feed, people):
    def made(kind, name, namespace, spec, status, by=None):
        metadata = {"name": name, "namespace": namespace}
        return stored(
            {
                "apiVersion": f"{volcano.GROUP}/v1beta1",
                "kind": kind,
                "metadata": metadata,
                "spec": spec,
                "status": status,
            },
            by=by,
        )

    job, gpus = stored(make.volcano_job()), "nvidia.com/gpu"
    group = made(
        "PodGroup",
        "volcano-1",
        "speech",
        {"queue": "shared", "minMember": 8, "minResources": {gpus: "8"}},
        {},
        job,
    )
    feed(
        made(
            "Queue", "shared", "", {"capability": {gpus: "12"}}, {"state": "Open", "allocated": {gpus: "6"}}
        ),
        job,
        group,
    )
    shown = people.viewer.get(f"/api/v1/jobs/{uid(job)}/").json()
    assert (shown["state"], shown["position"], shown["message"]) == (
        "Queued",
        1,
        "Short of quota: it needs 8 GPU, and 6 are free.",
    )
    stuck = {
        "type": "Unschedulable",
        "status": "True",
        "message": "2/8 tasks in gang unschedulable: pod group is not ready",
    }
    feed(group | {"status": {"phase": "Inqueue", "conditions": [stuck]}})
    shown = people.viewer.get(f"/api/v1/jobs/{uid(job)}/").json()
    assert (shown["state"], shown["gang"]) == ("Pending", {"reserved": 6, "size": 8})
