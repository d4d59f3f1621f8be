import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.pages.new_job import fields
from jobs.describe.build import build
from jobs.describe.description import Description
from jobs.describe.offer import Offer
from jobs.formats.commands import join_command, literal, split_command
from jobs.formats.problems import BadInput
from jobs.formats.typed import validated
from jobs.kinds.jobset import JOB_SET
from jobs.kinds.registry import JOB_KINDS, key_of


def offer(*keys):
    kinds = [JOB_KINDS[key] for key in keys or JOB_KINDS]
    return Offer({kind.key: f"{kind.group}/{kind.versions[0]}" for kind in kinds}, has_queues=True)


def built(*keys, **asked):
    job = build(validated(Description, {"image": "trainer:1", **asked}), offer(*keys))
    return job, {role.name: role.pod_spec["containers"][0] for role in JOB_KINDS[key_of(job)].roles(job)}


@pytest.mark.parametrize(
    ("asked", "field", "words"),
    [
        (
            {"framework": "mpi", "command": "x", "roles": {"launcher": {"replicas": 2}}},
            "roles.launcher.replicas",
            "exactly 1",
        ),
        ({"framework": "mpi"}, "command", "launcher's command"),
        (
            {"framework": "mxnet", "roles": {"scheduler": {"replicas": 2}}},
            "roles.scheduler.replicas",
            "0 or 1",
        ),
        ({"framework": "pytorch", "roles": {"ps": {}, "worker": {}}}, "roles.ps", "PyTorch has no such role"),
        ({"framework": "pytorch", "tensorboard": {}}, "tensorboard", "option of TensorFlow, not of PyTorch"),
        ({"framework": "jax", "slots_per_worker": 2}, "slots_per_worker", "option of MPI"),
        ({"framework": "tensorflow", "roles": {"ps": {}}}, "roles.worker.replicas", "add a worker"),
        (
            {"framework": "tensorflow", "tensorboard": {}, "roles": {"worker": {"replicas": 2}}},
            "roles.chief.replicas",
            "add one",
        ),
        ({"framework": "job", "image": ""}, "image", "Name the image"),
        ({"framework": "job", "run_as": "Volcano Job", "queue": "gpu"}, "queue", "does not take in"),
        ({"framework": "job", "run_as": "Volcano Job", "paused": True}, "paused", "cannot be created paused"),
        ({"framework": "job", "run_as": "RayJob"}, "run_as", "Job, JobSet, Volcano Job"),
        ({"framework": "mxnet", "roles": {"server": {}}}, "roles.scheduler.replicas", "need a scheduler"),
        ({"framework": "job", "roles": {"worker": {}, "Worker": {}}}, "roles", "given twice"),
        *(
            ({"framework": "job", "roles": {"worker": {"resources": each}}}, "roles.worker.resources", words)
            for each, words in (
                ({"memory": 1}, "its own"),
                ({"gpu": 1}, "not a resource"),
                ({"a/b": 0.5}, "whole"),
            )
        ),
        ({"framework": "job", "imgae": "x"}, "imgae", "no such field"),
        (
            {"framework": "job", "roles": {"worker": {"pod_labels": {"a": "b c"}}}},
            "roles.worker.pod_labels.a",
            "label's value",
        ),
        ({"framework": "job", "scheduling": {"timeout": 0}}, "scheduling.timeout", "more than 0"),
        ({"framework": "job", "command": "echo 'a"}, "command", "no closing quotation"),
    ],
)
def test_a_broken_rule_is_named(asked, field, words):
    with pytest.raises(BadInput) as refused:
        built(**asked)
    (problem,) = refused.value.problems
    assert problem.field == field
    assert words in problem.message


def test_only_what_the_cluster_can_run_is_offered():
    assert offer("Job.batch", JOB_SET.key).frameworks() == ["mxnet", "job"]
    with pytest.raises(BadInput, match="cannot run JAX"):
        built("Job.batch", framework="jax")


@pytest.mark.parametrize(
    ("key", "worker", "scheduler"),
    [
        (JOB_SET.key, "worker", "$(JOB_NAME)-scheduler-0-0.$(JOB_NAME)"),
        ("TFJob.kubeflow.org", "Worker", "$(JOB_NAME)-chief-0"),
    ],
)
def test_mxnet_runs_without_mxjob(key, worker, scheduler):
    _, containers = built(
        key, framework="mxnet", roles={"scheduler": {}, "server": {"replicas": 2}, "worker": {"replicas": 3}}
    )
    env = {
        role: {each["name"]: each.get("value") for each in main["env"]} for role, main in containers.items()
    }
    assert sorted(each["DMLC_ROLE"] for each in env.values()) == ["scheduler", "server", "worker"]
    wanted = {
        "DMLC_PS_ROOT_URI": scheduler,
        "DMLC_NUM_SERVER": "2",
        "DMLC_NUM_WORKER": "3",
        "DMLC_PS_ROOT_PORT": "9091",
    }
    assert wanted.items() <= env[worker].items()
    assert next(iter(env[worker])) == "JOB_NAME"  # A variable can refer only to those before it.


def test_mpi_workers_keep_their_own_command_and_get_a_slot_for_each_gpu():
    job, containers = built(
        framework="mpi", command="mpirun train", roles={"worker": {"gpus": 4, "image": "own:1"}}
    )
    assert (containers["Launcher"]["command"], containers["Launcher"]["image"]) == (
        ["mpirun", "train"],
        "trainer:1",
    )
    assert ("command" in containers["Worker"], containers["Worker"]["image"]) == (False, "own:1")
    assert (job["spec"]["slotsPerWorker"], job["spec"]["runPolicy"]["cleanPodPolicy"]) == (4, "Running")


def test_pytorchs_first_worker_leads_and_arguments_reach_the_program():
    job, containers = built(
        framework="pytorch", command="cd x && run", roles={"worker": {"replicas": 4, "args": ["a b"]}}
    )
    assert {role: each["replicas"] for role, each in job["spec"]["pytorchReplicaSpecs"].items()} == {
        "Master": 1,
        "Worker": 3,
    }
    assert (containers["Master"]["command"], "args" in containers["Master"]) == (
        ["sh", "-c", "cd x && run 'a b'"],
        False,
    )


def test_no_limit_is_written_unless_asked_for():
    job, _ = built(framework="job")
    assert "annotations" not in job["metadata"]
    assert set(job["spec"]) == {"template", "backoffLimit"}


def test_a_rerun_of_a_jobset_finds_its_own_hosts():
    job, containers = built(
        JOB_SET.key, framework="job", name="a", env={"ADDR": "a-worker-0-0.a:23456", "OTHER": "a-b.c"}
    )
    JOB_SET.renew(job, "a-r2")
    assert [each["value"] for each in containers["worker"]["env"]] == ["a-r2-worker-0-0.a-r2:23456", "a-b.c"]


def test_the_shell_is_used_only_when_the_command_needs_it():
    assert split_command("python -c 'print($1)' \\\r\n  --lr=\"1e-4\"") == [
        "python",
        "-c",
        "print($1)",
        "--lr=1e-4",
    ]
    for line in ("a && b", "echo $RANK", "LR=1 train", "one\ntwo"):
        assert split_command(line) == ["sh", "-c", line]


TRICKY = st.text("ab $()'\"\\#=;é\n", max_size=8)


@given(st.lists(TRICKY, max_size=4))
def test_a_command_survives_the_form(arguments):
    assert split_command(join_command(arguments)) == arguments


@given(TRICKY)
def test_kubernetes_expands_a_literal_back_to_itself(text):
    assert (
        re.sub(r"\$\$|\$\([^)]*\)", lambda found: "$" if found[0] == "$$" else "<expanded>", literal(text))
        == text
    )


@given(
    st.dictionaries(st.sampled_from(["A", "b_1", "export"]), TRICKY),
    st.lists(TRICKY, max_size=3),
    st.booleans(),
)
def test_a_description_survives_the_form(env, arguments, switch):
    asked = validated(
        Description,
        {
            "framework": "tensorflow",
            "env": env,
            "roles": {
                "chief": {"args": arguments, "command": arguments, "memory": "2Gi"},
                "worker": {"replicas": 3},
            },
            "volumes": [{"claim": "data", "path": "/data", "read_only": switch}],
            "secret_env": {"TOKEN": {"secret": "hub", "key": "token"}},
            "tensorboard": {} if switch else None,
            "scheduling": {"max_wait_duration": "0", "disable_retries": switch, "strategy": "spot"},
        },
    )
    again = validated(Description, fields.read(fields.values_of(asked), offer()))
    assert again.model_copy(update={"roles": {name: again.roles[name] for name in asked.roles}}) == asked
