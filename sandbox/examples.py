"""Builders for jobs that run in the sandbox, and the ones that the demo starts with."""

from jobs.cluster import Resource
from jobs.formats.objects import Json
from jobs.schedules.kinds import CRON, blank_for
from sandbox.base import GPU, QUEUE
from sandbox.resources import (
    CRON_JOBS,
    JAX_JOBS,
    JOBS,
    MPI_JOBS,
    PADDLE_JOBS,
    PYTORCH_JOBS,
    TF_JOBS,
    XGBOOST_JOBS,
    manifest,
)
from sandbox.standins.kueue.names import PRIORITY_LABEL, QUEUE_LABEL
from sandbox.standins.script import MISSING_IMAGE, OUTCOME, RUN_SECONDS
from sandbox.standins.shapes import REPLICA_SPECS

YEAR = 365 * 24 * 3600
PAUSED = "vit-large-ablation"
# The name of the main container, and the role beside the workers.
_LAYOUTS = {
    JOBS: ("main", ""),
    PYTORCH_JOBS: ("pytorch", "Master"),
    TF_JOBS: ("tensorflow", "Chief"),
    XGBOOST_JOBS: ("xgboost", "Master"),
    PADDLE_JOBS: ("paddle", "Master"),
    JAX_JOBS: ("jax", ""),
    MPI_JOBS: ("mpi", "Launcher"),
}


def job(
    resource: Resource,
    namespace: str,
    name: str,
    *,
    pods: int = 1,
    gpus: int = 1,
    run_seconds: int = YEAR,
    outcome: str = "succeed",
    queue: str = QUEUE,
    priority: str = "normal",
    robot: str = "ci",
    tag: str = "2.4.1",
    node_selector: Json | None = None,
    **policy: object,
) -> Json:
    """`pods` pods of `gpus` GPUs each, and for MPI a launcher too. `policy` is the run policy."""
    container_name, leader = _LAYOUTS[resource]

    def template(gpus: int) -> Json:
        size = max(gpus, 1)
        limits = {"memory": f"{24 * size}Gi"} | ({GPU: str(gpus)} if gpus else {})
        container = {
            "name": container_name,
            "image": f"registry.example.com/{namespace}/trainer:{tag}",
            "command": ["python", "train.py", f"--config=configs/{name}.yaml"],
            "resources": {"requests": {"cpu": str(4 * size)}, "limits": limits},
        }
        spec = {"restartPolicy": "Never", "containers": [container]}
        return {
            "metadata": {"annotations": {RUN_SECONDS: str(run_seconds), OUTCOME: outcome}},
            "spec": spec | ({"nodeSelector": node_selector} if node_selector else {}),
        }

    if resource == JOBS:
        spec = {
            "parallelism": pods,
            "completions": pods,
            "backoffLimit": 0,
            "template": template(gpus),
            **policy,
        }
    else:
        leading = {leader: (1, 0 if resource == MPI_JOBS else gpus)} if leader else {}
        sizes = leading | {"Worker": (pods - (bool(leader) and resource != MPI_JOBS), gpus)}
        roles = {
            role: {"replicas": count, "restartPolicy": "Never", "template": template(each)}
            for role, (count, each) in sizes.items()
            if count
        }
        spec = {REPLICA_SPECS[resource.kind]: roles, "runPolicy": policy}
    labels = {QUEUE_LABEL: queue, PRIORITY_LABEL: priority} if queue else {}
    metadata = {
        "labels": {key: value for key, value in labels.items() if value},
        "annotations": {"runyard/owner": f"{namespace}-{robot}"},
    }
    return manifest(resource, name, namespace, metadata=metadata, spec=spec)


def cron_job(schedule: str, run: Json) -> Json:
    metadata = run["metadata"]
    spec = {
        "schedule": schedule,
        "timeZone": "Etc/UTC",
        "concurrencyPolicy": "Forbid",
        "jobTemplate": {
            "metadata": {key: metadata[key] for key in ("labels", "annotations")},
            "spec": run["spec"],
        },
    }
    owner = {"annotations": metadata["annotations"]}
    return manifest(CRON_JOBS, metadata["name"], metadata["namespace"], metadata=owner, spec=spec)


def cron(schedule: str, run: Json) -> Json:
    made = blank_for(run)
    made["metadata"]["annotations"] = run["metadata"]["annotations"]
    CRON.retime(
        made, {"schedule": schedule, "time_zone": "UTC", "concurrency_policy": "Forbid", "history_limit": 3}
    )
    CRON.set_job(made, run)
    return made


def seed() -> list[Json]:
    """Long runs hold 12 of nlp's 16 GPUs and 9 of vision's 12, so big jobs wait while small ones pass."""
    return [
        job(PYTORCH_JOBS, "nlp", "llama-8b-sft", pods=2, gpus=4, priority="high", robot="release"),
        job(JAX_JOBS, "nlp", "t5-base-distill", pods=2, gpus=2),
        job(JOBS, "nlp", "tokenizer-train", gpus=0, run_seconds=2),
        job(PYTORCH_JOBS, "nlp", "bert-ner-finetune", pods=2, run_seconds=4),
        job(PYTORCH_JOBS, "nlp", "longformer-32k-context", run_seconds=5, outcome="oom", robot="research"),
        job(PYTORCH_JOBS, "nlp", "reward-model-v3", pods=2, gpus=4, run_seconds=600, robot="research"),
        job(
            MPI_JOBS,
            "nlp",
            "moe-router-sweep",
            pods=3,
            gpus=2,
            run_seconds=600,
            priority="low",
            robot="sweeps",
        ),
        job(JAX_JOBS, "nlp", "llama-70b-pretrain", pods=4, gpus=8, robot="research"),
        job(
            JOBS, "nlp", "corpus-dedup", pods=4, gpus=0, run_seconds=300, queue="", robot="data", suspend=True
        ),
        job(MPI_JOBS, "vision", "resnet50-imagenet", pods=2, gpus=2, cleanPodPolicy="Running"),
        job(TF_JOBS, "vision", "unet-segmentation", pods=2, gpus=2, priority="high", robot="release"),
        job(JOBS, "vision", "clip-embed-catalog", tag=MISSING_IMAGE, robot="data"),
        job(TF_JOBS, "vision", "mobilenet-quantize", run_seconds=3),
        job(PADDLE_JOBS, "vision", "ocr-receipts", run_seconds=6, outcome="error"),
        job(
            PYTORCH_JOBS,
            "vision",
            "diffusion-lora",
            pods=2,
            gpus=2,
            run_seconds=600,
            priority="low",
            robot="sweeps",
        ),
        job(PYTORCH_JOBS, "vision", PAUSED, pods=2, run_seconds=600, priority="low", robot="research"),
        job(JOBS, "vision", "detr-h200-benchmark", queue="", node_selector={f"{GPU}.product": "NVIDIA-H200"}),
        job(XGBOOST_JOBS, "vision", "image-quality-ranker", pods=3, gpus=0, run_seconds=8, robot="data"),
        # Without a priority, these can never preempt a newcomer's job.
        job(PYTORCH_JOBS, "speech", "whisper-finetune", pods=2, priority=""),
        job(JOBS, "speech", "wer-eval", run_seconds=3, priority=""),
        job(
            TF_JOBS,
            "speech",
            "tacotron-vocoder",
            run_seconds=7,
            outcome="error",
            priority="",
            robot="research",
        ),
        job(JOBS, "speech", "resample-audio", pods=2, gpus=0, run_seconds=900, queue="", robot="data"),
        cron_job("*/5 * * * *", job(JOBS, "nlp", "refresh-embeddings", run_seconds=50, robot="data")),
        cron(
            "*/3 * * * *", job(PYTORCH_JOBS, "vision", "drift-finetune", pods=2, run_seconds=40, robot="data")
        ),
        cron("0 2 * * *", job(PYTORCH_JOBS, "nlp", "nightly-distill", pods=2, gpus=2, run_seconds=600)),
        cron_job("0 2 * * *", job(JOBS, "vision", "nightly-regression", gpus=2, run_seconds=600)),
        cron_job(
            "*/15 * * * *",
            job(JOBS, "speech", "ingest-transcripts", gpus=0, run_seconds=40, queue="", robot="data"),
        ),
    ]
