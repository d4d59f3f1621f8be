"""Holds jobs to the limits that they asked for, where their own controllers do not."""

from django.db.models import QuerySet
from django.utils import timezone

from jobs import hints
from jobs.actions.base import Refusal
from jobs.actions.live import LiveJob
from jobs.actions.suspend import is_paused, old_pods_remain, set_paused
from jobs.cluster import ClusterError
from jobs.cluster.resource import PODS
from jobs.controllers.setbacks import Setbacks
from jobs.formats.objects import text
from jobs.kinds.pods import POD, PodFacts
from jobs.limits import steps
from jobs.limits.steps import Step, Verb
from jobs.mirror import rows
from jobs.mirror.ledger import progress_of
from jobs.models import AuditEntry, Job, KindStatus, Outcome, SyncState


class Limits:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._setbacks = Setbacks("enforce the limits of")

    def __call__(self) -> None:
        for job in _due().filter(cluster=self._cluster_id).exclude(id__in=self._setbacks.resting()):
            with self._setbacks.confined_to(job):
                try:
                    enforce(job)
                except Refusal:
                    pass  # It has just ended.
                except ClusterError as error:
                    if error.status != 409:  # That only means that it changed after it was read.
                        raise


def _due() -> QuerySet[Job]:
    jobs = Job.objects.filter(due_at__lte=timezone.now(), cluster__configured=True, cluster__trouble="")
    return jobs.select_related("manifest")


def enforce(job: Job) -> None:
    stale = KindStatus.objects.filter(cluster=job.cluster_id, source__in=(job.source, POD.key))
    if stale.filter(state__in=(SyncState.LOADING, SyncState.FAILING)).exists():
        return
    live = LiveJob.unfinished(job)
    version = text(live.job.object, "metadata", "resourceVersion")
    if version != text(job.manifest.load(), "metadata", "resourceVersion"):
        return  # What the mirror knows is out of date, and it will soon know better.
    pods = rows.load(job.pods(), PodFacts)
    step = steps.next_step(job.job_kind, live.job.object, progress_of(job), pods)
    if step is None or step.due > timezone.now():
        return
    if step.record:
        _begin(job, live, step, version)
    elif step.verb is Verb.RESTART:
        _restart(job, live, pods)
    if step.verb is Verb.STOP:
        _stop(job, live)


def _begin(job: Job, live: LiveJob, step: Step, version: str) -> None:
    at = timezone.now()
    live.job.patch({"metadata": {"resourceVersion": version, "annotations": step.record}})
    AuditEntry.about(
        job,
        at=at,
        username="Runyard",
        via="limits",
        action=step.verb,
        outcome=Outcome.DONE,
        message=step.message,
    ).save()
    hints.announce([hints.job(job.uid)])


def _stop(job: Job, live: LiveJob) -> None:
    untaken = live.situation.held_by_queue and not live.workload
    if untaken or job.job_kind.why_not_suspend(live.job.object):
        live.job.delete()
    elif not is_paused(live):
        set_paused(live, True)


def _restart(job: Job, live: LiveJob, pods: list[PodFacts]) -> None:
    """One move towards having only new pods. The next tick makes the next."""
    remaining = [pod for pod in steps.old_pods(live.job.object, pods) if pod.unfinished]
    if remaining and job.job_kind.replaces_deleted_pods:
        for pod in remaining:
            if not pod.stopping:
                live.job.connection.client.delete(PODS, pod.namespace, pod.name, pod.uid)
    elif remaining:
        if not is_paused(live):
            set_paused(live, True)
    elif not is_paused(live):
        # Only once it moves again, or it would seem for a moment to have been suspended by someone.
        live.job.patch({"metadata": {"annotations": {steps.RESTARTING: None}}})
    elif not old_pods_remain(job, live):
        set_paused(live, False)
