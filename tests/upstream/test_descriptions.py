import pytest

from jobs.describe.frameworks import FRAMEWORKS
from tests.actions.conftest import post

LIMITS = [
    {},
    {"timeout": "1h30m", "disable_retries": True, "strategy": "spot"},
    {
        "timeout": "2d",
        "max_wait_duration": "0",
        "restart_job_on_worker_restart": True,
        "strategy": "flex_start",
    },
    {"strategy": "standard"},
]


def everything(framework, target):
    """A description with every field that this kind takes."""
    role = {
        "gpus": 2,
        "cpu": "500m",
        "memory": "2Gi",
        "pod_labels": {"a": "b"},
        "pod_annotations": {"c": "d"},
    }
    return {
        "framework": framework.value,
        "run_as": target.kind.label,
        "namespace": "speech",
        "image": "trainer:1",
        "command": "python train.py | tee log",
        "roles": {name: role for name in FRAMEWORKS[framework].roles if name in target.titles},
        "env": {"LR": "1e-4"},
        "secret_env": {"TOKEN": {"secret": "hub", "key": "token"}},
        "volumes": [{"claim": "data", "path": "/data", "read_only": True}],
        "shared_memory": "1Gi",
        "node_selector": {"zone": "a"},
        "paused": bool(target.kind.suspend_field),
        **dict.fromkeys(target.options, 2),
        **({} if target.runtime_framework else {"pod_priority_class": "batch-low"}),
        **({"tensorboard": {"memory": "1Gi"}} if target.sidecars else {}),
    }


@pytest.mark.parametrize("mpi_operator", ["kubeflow-mpi", "kubeflow-training"])
def test_every_framework_on_every_kind_passes_strict_validation(kubectl, people, mpi_operator):
    kubectl.use_mpi_operator(mpi_operator)
    for framework, rules in FRAMEWORKS.items():
        for target in rules.targets:
            for limits in LIMITS:
                asked = everything(framework, target) | {"scheduling": limits}
                answer = post(people.operator, asked, "?dry_run=true").json()
                assert answer.get("outcome") == "unchanged", (framework, target.kind.label, limits, answer)
                assert (answer["manifest"]["kind"], answer["warnings"]) == (target.kind.kind, [])
                assert answer["totals"]["gpus"] == 2 * len(asked["roles"])
                assert "'a': 'b'" in str(answer["manifest"]), "The schema dropped the pod's labels."


def test_a_misspelt_name_is_refused_with_the_valid_ones(kubectl, people):
    cases = {
        "queue": ("of: gpu", {"queue": "gpus"}),
        "priority_class": ("high, low, normal", {"queue": "gpu", "priority_class": "hihg"}),
        "pod_priority_class": ("batch-low", {"pod_priority_class": "low"}),
        "runtime": ("torch-distributed", {"runtime": "torch"}),
        "name": ("at most 54", {"name": "a" * 55}),
    }
    for field, (words, fields) in cases.items():
        response = post(people.operator, {"framework": "pytorch", "image": "trainer:1", **fields})
        (problem,) = response.json()["problems"]
        assert (response.status_code, problem["field"]) == (400, field)
        assert words in problem["message"]
