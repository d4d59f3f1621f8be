"""Forgets jobs that left the cluster longer ago than RUNYARD_KEEP_DAYS. Usage and the audit log stay."""

import time
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from jobs import hints
from jobs.models import Cohort, Gap, Job, JobPart, LogTail, Origin, Pod, Profile, QueueEntry, WarningEvent
from jobs.models.tallies import recount

BATCH_SIZE = 100
_TURN_SECONDS = 2


def prune() -> None:
    if not settings.KEEP_DAYS:
        return
    before = timezone.now() - timedelta(days=settings.KEEP_DAYS)
    deadline = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < deadline and _forget_some(before):
        hints.announce([hints.JOBS, hints.SCHEDULES])
        time.sleep(0.05)  # Lets the mirror write.


def drop_empty_groups() -> None:
    """Jobs leave a cohort and a profile behind in each state that they pass through."""
    for model in (Profile, Cohort):
        if (empty := model.objects.filter(jobs=0)).exists():
            empty.delete()


def _forget_some(before: datetime) -> bool:
    old = Job.objects.filter(deleted_at__lt=before, counted=True).order_by("deleted_at")
    if not old.exists():
        return False
    with transaction.atomic():
        jobs = list(old.values_list("id", "uid", "cluster_id", *Cohort.BY, named=True)[:BATCH_SIZE])
        for cluster_id in {job.cluster_id for job in jobs}:
            theirs = [job for job in jobs if job.cluster_id == cluster_id]
            _forget_evidence(cluster_id, [job.uid for job in theirs])
            recount(cluster_id, removed=theirs)
        Job.objects.filter(id__in=[job.id for job in jobs]).delete()
        Gap.objects.filter(last__lt=before).delete()
    return True


def _forget_evidence(cluster_id: int, uids: list[str]) -> None:
    pods, parts, entries = (
        model.objects.filter(cluster=cluster_id, job_uid__in=uids) for model in (Pod, JobPart, QueueEntry)
    )
    WarningEvent.objects.about(uids, cluster_id).delete()
    LogTail.objects.filter(pod_uid__in=pods.values("uid")).delete()
    Origin.objects.filter(uid__in=uids).delete()
    for rows in (pods, parts, entries):
        rows.delete()
