"""Seeds the example jobs once, then submits a short one now and then. It never edits or deletes a job."""

import contextlib
import time

from jobs.cluster import Client, ClusterError
from jobs.formats.objects import label
from sandbox import examples
from sandbox.resources import CONFIG_MAPS, CRON_JOBS, CRONS, JOBS, PYTORCH_JOBS, TF_JOBS, WORKLOADS, manifest
from sandbox.standins.kueue import jobs
from sandbox.standins.loop import Loop
from sandbox.standins.store import Store, name_of

MARKER = manifest(CONFIG_MAPS, "runyard-demo-seeded", "kube-system")
TRIAL_LABEL = "sandbox.runyard/trial"
# Trials end half way between two submissions, so something changes every 15 s.
INTERVAL_SECONDS = 30
RUN_SECONDS = 44
KEEP_SECONDS = 120
MAX_TRIALS = 12
_TRIALS = (
    (PYTORCH_JOBS, "nlp", "lr-sweep"),
    (TF_JOBS, "vision", "augment-search"),
    (JOBS, "nlp", "prompt-eval"),
    (JOBS, "vision", "checkpoint-eval"),
)


def register(loop: Loop) -> None:
    for resource in (CRON_JOBS, CRONS):
        loop.store.track(resource)
    loop.survey(submit_trial)


def seed(client: Client, store: Store) -> None:
    """Runs before the loop does. The marker comes last, so the next start completes one cut short."""
    if name_of(MARKER) in map(name_of, client.objects(CONFIG_MAPS, "kube-system")):
        return
    for example in examples.seed():
        try:
            created = store.create(example)
        except ClusterError as error:
            if error.status not in (403, 409):  # Its namespace is being deleted, or it exists.
                raise
            continue
        if name_of(created) == examples.PAUSED:
            jobs.reconcile(store, created)
            for workload in store.owned(WORKLOADS, created):
                store.update(workload, spec=workload["spec"] | {"active": False})
    client.create(CONFIG_MAPS, MARKER)


def submit_trial(store: Store) -> float:
    slot = int(time.time() // INTERVAL_SECONDS)
    resource, namespace, stem = _TRIALS[slot % len(_TRIALS)]
    trial = examples.job(
        resource,
        namespace,
        f"{stem}-{slot % 100_000:05}",
        run_seconds=RUN_SECONDS,
        outcome={0: "error", 5: "oom"}.get(slot % 11, "succeed"),
        priority="low",
        robot="sweeps",
        ttlSecondsAfterFinished=KEEP_SECONDS,
    )
    trial["metadata"]["labels"][TRIAL_LABEL] = stem
    # Trials pile up behind a held queue, or when people pause them. Each series has its own limit.
    if sum(label(job, TRIAL_LABEL) == stem for job in store.all(resource)) < MAX_TRIALS // len(_TRIALS):
        with contextlib.suppress(ClusterError):  # The next slot will do.
            store.create(trial)
    return (slot + 1) * INTERVAL_SECONDS
