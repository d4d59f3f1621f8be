"""Varied, seeded jobs that wait in queues, each with a Workload and pods."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from jobs.cluster import Client, Resource
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, put
from jobs.queues import kueue
from sandbox import base, crds, examples
from sandbox.resources import JOBS, LOCAL_QUEUES, MPI_JOBS, PYTORCH_JOBS, TF_JOBS, WORKLOADS, manifest
from sandbox.standins.shapes import roles_of, with_suspend
from sandbox.standins.store import key_of, owned_by

_MODELS = ("llama-sft", "resnet", "whisper-finetune", "bert-large-ablation", "clip", "t5-distill")
PODS_PER_JOB = 2


def seed(client: Client, count: int) -> Json:
    """Returns the Workload of the newest job, which is on the first page of the list."""
    crds.install(client)
    base.install(client)
    for queue in client.objects(LOCAL_QUEUES):
        # All into one line, which is the hardest case.
        client.patch(
            LOCAL_QUEUES, *key_of(queue), queue["metadata"]["uid"], {"spec": {"clusterQueue": "nlp"}}
        )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: _queue(client, *job(index)), range(count - 1)))
    time.sleep(1)  # Creation times are whole seconds.
    return _queue(client, *job(count, JOBS))


def job(index: int, resource: Resource | None = None) -> tuple[Resource, Json]:
    chance = random.Random(index)
    resource = resource or chance.choices((JOBS, PYTORCH_JOBS, TF_JOBS, MPI_JOBS), (10, 6, 2, 1))[0]
    made = examples.job(
        resource,
        chance.choices(list(base.GPU_QUOTAS), (6, 3, 1))[0],
        f"{chance.choice(_MODELS)}-{index}",
        pods=chance.choice((1, 1, 2, 4, 16)),
        gpus=chance.choice((0, 1, 1, 4, 8)),
        robot=f"robot-{int(chance.paretovariate(1)) % 40}",
    )
    return resource, made | {"spec": with_suspend(made, True)}


def _queue(client: Client, resource: Resource, job: Json) -> Json:
    job = client.create(resource, job).object
    pod_sets = [{"name": role.name, "count": role.count, "template": role.template} for role in roles_of(job)]
    spec = {"queueName": base.QUEUE, "active": True, "priority": 0, "podSets": pod_sets}
    named = job["metadata"]
    workload = manifest(WORKLOADS, named["name"], named["namespace"], metadata=owned_by(job), spec=spec)
    put(workload, ("metadata", "labels", f"{kueue.GROUP}/job-uid"), named["uid"])
    for index in range(PODS_PER_JOB):
        # No scheduler runs, so they stay Pending, and a suspended job's pods leave it Queued.
        name, template = f"{named['name']}-{index}", roles_of(job)[-1].template
        client.create(
            PODS, manifest(PODS, name, named["namespace"], metadata=owned_by(job), spec=template["spec"])
        )
    return client.create(WORKLOADS, workload).object
