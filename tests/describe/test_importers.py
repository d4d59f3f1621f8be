import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jobs.describe.importers import convert
from jobs.formats.problems import BadInput
from jobs.limits.nodes import Nodes, nodes_of

GKE = nodes_of("GKE", {})


def pool(machine="n1-standard-8", replicas="1", **more):
    container = {"imageUri": "trainer:1", "args": ["--epochs", 3], "env": [{"name": "LR", "value": "0.1"}]}
    return {
        "machineSpec": {"machineType": machine, **more},
        "replicaCount": replicas,
        "containerSpec": container,
    }


def custom_job(*pools, **spec):
    return {"displayName": "ResNet 50", "jobSpec": {"workerPoolSpecs": list(pools or [pool()]), **spec}}


def vertex(job, nodes=GKE):
    return convert(json.dumps(job, indent=1), nodes)


def test_a_custom_job_means_the_same_in_either_spelling_and_format():
    job = custom_job(
        pool(acceleratorType="NVIDIA_TESLA_T4", acceleratorCount=2) | {"diskSpec": {"bootDiskSizeGb": 200}},
        {},
        pool("a2-highgpu-2g", 3),
        scheduling={"strategy": "FLEX_START", "timeout": "1800.5s", "disableRetries": True},
        serviceAccount="robot",
    ) | {"labels": {"team": "vision", "long": "x" * 64}, "state": "JOB_STATE_FAILED"}
    imported = vertex(job)
    common = {"args": ["--epochs", "3"], "env": {"LR": "0.1"}, "pod_labels": {"team": "vision"}}
    model = {"node_selector": {"cloud.google.com/gke-accelerator": "nvidia-tesla-t4"}}
    assert imported.description.plain() == {
        "framework": "tensorflow",
        "name": "resnet-50",
        "image": "trainer:1",
        "roles": {
            "chief": {"cpu": "8", "memory": "30Gi", "gpus": 2, **common, **model},
            "ps": {"replicas": 3, "cpu": "24", "memory": "170Gi", "gpus": 2, **common},
        },
        "scheduling": {
            "timeout": "30m1s",
            "max_wait_duration": "1d",
            "disable_retries": True,
            "strategy": "flex_start",
        },
    }
    dropped = [each.partition(":")[0] for each in imported.not_carried_over]
    assert dropped == ["labels.long", "jobSpec.serviceAccount", "jobSpec.workerPoolSpecs[0].diskSpec"]
    snake = re.sub(
        r"(?m)^[ -]*\w+:", lambda key: re.sub("(?=[A-Z])", "_", key[0]).lower(), yaml.safe_dump(job)
    )
    assert convert("\ufeff# mine\r\n" + snake.replace("\n", "\r\n"), GKE).description == imported.description


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"timeout": "7d", "strategy": "standard"}),
        ({"strategy": "LOW_COST", "maxWaitDuration": "60s"}, {"timeout": "7d", "strategy": "spot"}),
        (
            {"strategy": "FLEX_START", "maxWaitDuration": "0s"},
            {"timeout": "7d", "max_wait_duration": "0s", "strategy": "flex_start"},
        ),
    ],
)
def test_vertex_defaults(given, expected):
    imported = vertex(custom_job(scheduling=given)["jobSpec"])
    assert imported.description.plain()["scheduling"] == expected
    assert any("7 days" in note for note in imported.notes)


def test_what_the_cluster_cannot_say_is_listed():
    job = custom_job(
        pool(acceleratorType="NVIDIA_L4", acceleratorCount=1), pool(), scheduling={"strategy": "STANDARD"}
    )
    imported = vertex(job, Nodes())
    assert (imported.description.framework, imported.description.scheduling.strategy) == ("pytorch", None)
    assert ["NVIDIA_L4" in imported.not_carried_over[0], "strategy" in imported.not_carried_over[1]] == [
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("job", "field"),
    [
        (custom_job(pool("z9-huge-4")), "machineSpec.machineType"),
        (custom_job(pool(acceleratorType="TPU_V3")), "machineSpec.acceleratorType"),
        (custom_job(pool(acceleratorType="NVIDIA_L4", acceleratorCount=0)), "machineSpec.acceleratorCount"),
        (custom_job(pool(replicas=2), pool()), "[0].replicaCount"),
        (custom_job(pool(replicas="many")), "[0].replicaCount"),
        (custom_job(scheduling={"timeout": 3600}), "scheduling.timeout"),
        (custom_job(scheduling={"strategy": "DWS_FLEX_START"}), "scheduling.strategy"),
    ],
)
def test_a_bad_custom_job_is_refused_at_its_line(job, field):
    with pytest.raises(BadInput) as refused:
        vertex(job)
    (problem,) = refused.value.problems
    assert problem.field.endswith(field)
    assert field.rpartition(".")[2] in json.dumps(job, indent=1).splitlines()[problem.line - 1]


MXNET = """\
# A distributed run
java -cp submarine.jar org.apache.submarine.client.cli.Cli job run --name mx --framework MXNet \\
  --docker_image mx:1 --input_path /data --checkpoint_path /out --env A=1 --env B=x=y --verbose \\
  --num_workers 2 --worker_resources memory-mb=2048,vcores=2,yarn.io/gpu=2,fpga=1 \\
  --worker_launch_cmd "python train.py %input_path% %saved_model_path%" \\
  --num_ps=1 --ps_resources "memory=4G, vcores=1" --ps_docker_image ps:1 \\
  --num_schedulers 1 --scheduler_resources memory=1024M
"""


def test_a_submarine_command():
    imported = convert(MXNET, GKE)
    assert imported.description.plain() == {
        "framework": "mxnet",
        "name": "mx",
        "image": "mx:1",
        "env": {"A": "1", "B": "x=y"},
        "roles": {
            "worker": {
                "replicas": 2,
                "command": ["python", "train.py", "/data", "/out"],
                "memory": "2048Mi",
                "cpu": "2",
                "gpus": 2,
            },
            "server": {"image": "ps:1", "memory": "4Gi", "cpu": "1"},
            "scheduler": {"memory": "1024Mi"},
        },
    }
    assert [each.split()[0] for each in imported.not_carried_over] == [
        "--worker_resources",
        "--checkpoint_path",
        "--verbose",
    ]
    assert convert("\ufeff\r\n" + MXNET.replace("\n", "\r\n"), GKE) == imported


def test_submarines_first_worker_leads_and_tensorboard_has_its_default_size():
    asked = convert("job run --num_workers 3 --worker_resources vcores=1 --tensorboard", GKE).description
    assert {name: role.replicas for name, role in asked.roles.items()} == {"chief": 1, "worker": 2}
    assert (asked.tensorboard.memory, asked.tensorboard.cpu) == ("4Gi", "1")


def test_a_dollar_that_was_escaped_from_the_users_shell_reaches_the_pods():
    asked = convert(
        'job run --worker_resources vcores=1,nvidia.com/gpu=2 --worker_launch_cmd "run \\$DATA"', GKE
    ).description
    assert (asked.roles["worker"].command, asked.roles["worker"].gpus) == (["sh", "-c", "run $DATA"], 2)


def test_each_resource_grammar_has_its_own_m():
    sizes = [
        convert(text, GKE).description.roles["worker"].memory
        for text in ("memory=1024M,vcores=1", "cpu=1,memory=1024M")
    ]
    assert sizes == ["1024Mi", "1024M"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--framework pytorch --num_ps 0", "--num_ps: This is no option of pytorch"),
        ("--framework mxnet --tensorboard", "--tensorboard: This is no option of mxnet"),
        ("--framework mxnet --num_schedulers 2", "0 or 1"),
        ("--num_ps 1 --ps_resources vcores=1", "at least 2 workers"),
        ("--num_ps 1", "--ps_resources: This is required"),
        ("--worker_resources memory=2048", "as bytes"),
        ("--worker_resources memory=2Gi", "is not a pair"),
        ("--worker_resources vcores=500m", "reads 500"),
        ("--worker_launch_cmd python train.py", "follows no flag"),
        ("--worker_launch_cmd %input_path%", "--input_path: This is required"),
        ("--name", "needs a value"),
    ],
)
def test_a_bad_submarine_command_names_its_flag(flags, words):
    with pytest.raises(BadInput, match=words):
        convert(f"job run --worker_resources vcores=1 {flags}", GKE)


@given(st.sampled_from([MXNET, json.dumps(custom_job(pool(), pool()))]), st.data())
def test_damaged_input_is_imported_or_refused(source, data):
    words = re.split(r"(\s+)", source)
    for index in data.draw(st.lists(st.integers(0, len(words) - 1), max_size=3)):
        words[index] = data.draw(st.sampled_from(["", "null,", "[]", "-1,", '"",', "{}", "--num_ps", "'"]))
    try:
        assert convert("".join(words), GKE).description.framework
    except BadInput as error:
        assert all(problem.message for problem in error.problems)  # noqa: PT017


@pytest.mark.parametrize(("title", "name"), [("Réglage fin", "reglage-fin"), (None, "")])
def test_a_display_name_becomes_a_name(title, name):
    pool = {"machineSpec": {"machineType": "n1-standard-4"}, "containerSpec": {"imageUri": "x"}}
    job = {"displayName": title, "jobSpec": {"workerPoolSpecs": [pool]}}
    assert convert(json.dumps(job), GKE).description.name == name
