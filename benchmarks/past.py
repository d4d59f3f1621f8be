"""A year of finished jobs, varied and skewed, written straight into the database.

Run it with the settings of the server: `python -m benchmarks.past COUNT CLUSTER_UID`.
Usage is summed by the mirror's own code. The mirror itself would take an hour over a million jobs.
"""

import gc
import os
import random
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate, chain, islice
from types import SimpleNamespace
from typing import Any

import django
import orjson

MODELS = (
    "llama-sft",
    "resnet",
    "whisper-finetune",
    "bert-large-ablation",
    "clip",
    "t5-distill",
    "sweep",
    "eval",
)
KINDS = {"Job.batch": 10, "PyTorchJob.kubeflow.org": 6, "TFJob.kubeflow.org": 2, "MPIJob.kubeflow.org": 1}
GPU_TYPES = ("a100", "h100", "l4", "t4")
FAILURES = {"Error": 10, "OOMKilled": 5, "Evicted": 2, "DeadlineExceeded": 1}
OWNERS, NODES = 300, 200
NAMESPACES = ("nlp", "vision", "speech", *(f"team-{n}" for n in range(3, 40)))
_OWNER_WEIGHTS = list(accumulate(1 / rank for rank in range(1, OWNERS + 1)))
_CHUNK = 5000

Steps = list[tuple[str, str, datetime]]


def _jobs(count: int) -> Iterator[tuple[SimpleNamespace, Steps]]:
    chance, end = random.Random(6), datetime.now(UTC).replace(microsecond=0) - timedelta(days=4)
    for index in range(count):
        # People keep to their own habits, mostly.
        (owner,) = chance.choices(range(OWNERS), cum_weights=_OWNER_WEIGHTS)
        source, queue, priority, gpu_type = _habit(owner * 7 + chance.choice((0, 0, 0, 0, 0, 0, 1, 1, 2, 3)))
        gpus = chance.choice((0, 1, 1, 1, 2, 4, 8, 8, 32))
        steps = _steps(chance, end - timedelta(seconds=round(361 * 86400 * (1 - index / count))))
        state, reason, finished = steps[-1]
        job = SimpleNamespace(
            uid=str(uuid.UUID(int=chance.getrandbits(128))),
            name=f"{chance.choice(MODELS)}-{chance.getrandbits(24):06x}",
            namespace=NAMESPACES[owner % len(NAMESPACES)],
            source=source,
            kind=source.partition(".")[0],
            api_version=f"{source.partition('.')[2]}/v1",
            owner=f"robot-{owner}",
            queue=queue,
            priority=priority,
            gpus=gpus,
            cpus=4.0 * (gpus or 1),
            gpu_type=gpu_type if gpus else "",
            state=state,
            reason=reason,
            failed_node=f"gpu-{7 if chance.random() < 0.05 else chance.randrange(NODES)}" if reason else "",
            preemptions=sum(reason == "Preempted" for _, reason, _ in steps),
            created_at=steps[0][2],
            started_at=steps[1][2],
            **dict.fromkeys(("state_since", "finished_at", "deleted_at"), finished),
        )
        yield job, steps


@cache
def _habit(seed: int) -> tuple[str, str, int, str]:
    habit = random.Random(seed)
    (source,) = habit.choices(list(KINDS), list(KINDS.values()))
    queue, priority = habit.choice(("gpu", "gpu", "batch")), habit.choice((0, 0, 100, 1000))
    return source, queue, priority, habit.choice(GPU_TYPES)


def _steps(chance: random.Random, moment: datetime) -> Steps:
    steps: Steps = []
    while not steps or (len(steps) < 4 and chance.random() < 0.06):
        for state, typical in (("Queued", 5), ("Running", 7.5)):
            steps.append((state, "Preempted" if state == "Queued" and steps else "", moment))
            moment += timedelta(seconds=min(round(chance.lognormvariate(typical, 1.6)), 80_000))
    (state,) = chance.choices(("Succeeded", "Failed", "Cancelled"), (78, 15, 7))
    (reason,) = chance.choices(list(FAILURES), list(FAILURES.values()))
    return [*steps, (state, reason if state == "Failed" else "", moment)]


def _insert(model: Any, rows: list[dict[str, Any]]) -> None:
    from django.db import connection

    usual = {
        field.attname: field.get_default()
        for field in model._meta.concrete_fields
        if field.attname not in rows[0] and not field.primary_key
    }
    table, columns = f"{model._meta.db_table} ({', '.join([*rows[0], *usual])})", len(rows[0]) + len(usual)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row([*row.values(), *usual.values()])
            return
        # All times are whole seconds in UTC, which Django writes without the zone.
        plain = [
            [*(str(v)[:19] if type(v) is datetime else v for v in row.values()), *usual.values()]
            for row in rows
        ]
        # Many rows to a statement, because the index of names is flushed after each.
        marks, at_once = f"({', '.join('?' * columns)})", 30_000 // columns
        for start in range(0, len(plain), at_once):
            some = plain[start : start + at_once]
            statement = f"INSERT INTO {table} VALUES {', '.join([marks] * len(some))}"
            connection.connection.execute(statement, list(chain.from_iterable(some)))


def add_evidence() -> None:
    """A pod, a queue entry and an audit entry for each job."""
    from django.db import connection

    from jobs.models import AuditEntry, Pod, QueueEntry

    same = {name: name for name in ("cluster_id", "namespace", "uid")}
    theirs = same | {name: name for name in ("source", "created_at", "deleted_at")} | {"job_uid": "uid"}
    copies: dict[Any, dict[str, str]] = {
        Pod: theirs | {"name": "name || '-worker-0'", "phase": "'Succeeded'", "node": "failed_node"},
        QueueEntry: theirs | {"name": "'job-' || name", "queue": "queue", "in_line_since": "created_at"},
        AuditEntry: same
        | {"at": "created_at", "name": "name", "username": "owner", "via": "'api'", "outcome": "'done'"}
        | {"action": "CASE state WHEN 'Cancelled' THEN 'cancel' ELSE 'create' END"},
    }
    for model, copied in copies.items():
        usual = {
            each.column: each.get_db_prep_save(each.get_default(), connection)
            for each in model._meta.concrete_fields
            if each.column not in ("id", *copied)
        }
        columns = ", ".join(map(connection.ops.quote_name, [*copied, *usual]))
        values = ", ".join([*copied.values(), *["%s"] * len(usual)])
        connection.cursor().execute(
            f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {values} FROM jobs_job ORDER BY id",
            list(usual.values()),
        )


def seed(count: int, identity: str) -> None:
    from django.db import connection, transaction

    from jobs.history.life import Step, life_of
    from jobs.management.base import migrate
    from jobs.mirror.usage import UsageChanges
    from jobs.models import Cluster, Job, Manifest, Transition
    from jobs.models.tallies import recount

    migrate()
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA cache_size = -500000")
    cluster = Cluster.objects.create(identity=identity, name="benchmark", url="")
    made = _jobs(count)
    while chunk := list(islice(made, _CHUNK)):
        usage = UsageChanges(cluster.id)
        with transaction.atomic():
            _insert(
                Job,
                [
                    vars(job) | {"cluster_id": cluster.id, "counted": True, "cancellable": False}
                    for job, _ in chunk
                ],
            )
            ids = list(Job.objects.order_by("-id").values_list("id", flat=True)[: len(chunk)])[::-1]
            manifests, transitions = [], []
            for job_id, (job, moments) in zip(ids, chunk, strict=True):
                steps = [Step(*each, job.gpus, job.cpus) for each in moments]
                usage.add(job, life_of(job, steps, job.finished_at))  # type: ignore[arg-type]
                body = {"apiVersion": job.api_version, "kind": job.kind, "metadata": {"name": job.name}}
                manifests.append({"job_id": job_id, "body": orjson.dumps(body).decode()})
                transitions += [{"job_id": job_id, "seen_at": step.at, **step._asdict()} for step in steps]
            _insert(Manifest, manifests)
            _insert(Transition, transitions)
            usage.save()
            recount(cluster.id, added=(job for job, _ in chunk))
    add_evidence()
    if connection.vendor == "postgresql":  # As autovacuum would have, over a year.
        connection.cursor().execute("VACUUM ANALYZE")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    gc.freeze()
    gc.set_threshold(100_000)
    seed(int(sys.argv[1]), sys.argv[2])
