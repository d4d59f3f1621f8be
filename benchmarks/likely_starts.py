"""Prints the backtest's score on simulated histories: `python -m benchmarks.likely_starts`."""

import os
import tempfile

import django

from benchmarks.history import simulate
from sandbox.base import cluster_queue

_JOBS = 3000


def score(capacity: int, seed: int) -> str:
    # Django's models can be imported only once it is set up.
    from jobs.browse.backtest import backtest
    from jobs.mirror.sources import translate
    from jobs.mirror.store import Store
    from jobs.models import Access, Cluster, Job
    from jobs.queues import kueue

    cluster = Cluster.objects.create(identity=str(seed), name="simulated", url="https://cluster.test")
    queues = {
        kueue.CLUSTER_QUEUE.key: cluster_queue("speech", capacity, preempts=False),
        kueue.LOCAL_QUEUE.key: {
            "apiVersion": "kueue.x-k8s.io/v1beta2",
            "kind": "LocalQueue",
            "metadata": {"name": "gpu", "namespace": "speech"},
            "spec": {"clusterQueue": "speech"},
        },
    }
    for key, queue in queues.items():
        queue["metadata"] |= {"uid": f"{key}-{seed}", "creationTimestamp": "2026-01-01T00:00:00Z"}
    Store(cluster.id).update([each for key, queue in queues.items() if (each := translate(key, queue, None))])
    Job.objects.bulk_create(Job(cluster=cluster, **fields) for fields in simulate(_JOBS, capacity, seed))
    got = backtest(Access(superuser=True, clusters=(cluster.id,)), _JOBS)
    return (
        f"| {capacity} | {got.jobs:,} | {got.forecast:,} | {got.inside:.0%} "
        f"| {got.error / 60:.0f} min | {got.median_error / 60:.0f} min |"
    )


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="runyard-benchmark-") as directory:
        os.environ |= {"RUNYARD_DATA_DIR": directory, "DJANGO_SETTINGS_MODULE": "dashboard.settings"}
        django.setup()
        from jobs.management.base import migrate

        migrate()
        print("| GPUs | Jobs that waited | Forecast | Inside the range | Mean error | Guessing the median |")
        print("| --- " * 6 + "|")
        for seed, capacity in enumerate((8, 16, 64), start=11):
            print(score(capacity, seed), flush=True)


if __name__ == "__main__":
    main()
