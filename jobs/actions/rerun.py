"""Running a past job again, as a new job of whoever asks."""

import re
import threading
from collections import defaultdict
from dataclasses import replace
from itertools import count

from jobs import database
from jobs.actions.base import Action, Actor, Result
from jobs.actions.create import Submission, first_name, submit
from jobs.formats import manifests
from jobs.formats.objects import Json
from jobs.kinds import copies
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.limits.fields import erase_limits
from jobs.models import Access, AuditEntry, Cluster, Job, Origin, QueueEntry, Schedule
from jobs.queues import gangs, kueue

# Two reruns of one job at once would choose the same name. By cluster, so a silent one holds up no other.
_naming: dict[int, threading.Lock] = defaultdict(threading.Lock)


class Rerun(Action[Job]):
    name = "rerun"
    label = "Rerun"
    creates = True
    consequence = "A new job with the same settings will be submitted in your name. This one stays as it is."

    @classmethod
    def why_not_granted(cls, access: Access, target: Job) -> str:
        return access.why_not_submit(target.namespace)

    @classmethod
    def is_offered(cls, target: Job) -> bool:
        return not target.is_active

    @classmethod
    def preview(cls, target: Job) -> str:
        return changes(target, copy_of(target, next_name(target)))

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        database.release()  # Whoever holds the lock may be waiting on the cluster.
        with _naming[target.cluster_id]:
            entry.before, entry.after = target.name, first_name(actor, next_name(target))
            result = submit(actor, Submission(copy_of(target, entry.after)))
        if result.created and (description := description_of(target)):
            Origin.objects.get_or_create(uid=result.created.uid, defaults={"description": description})
        return replace(result, message=f"Submitted again as {entry.after}.") if result.created else result


def copy_of(job: Job, name: str) -> Json:
    """Without what the server, the queue and Runyard added to it."""
    copy = copies.for_rerun(job.job_kind, job.manifest.load(), name)
    entries = QueueEntry.objects.filter(
        job_uid=job.uid, cluster=job.cluster_id, source=kueue.WORKLOAD.key
    ).order_by("-created_at", "-id")
    kueue.undo_admission(job.job_kind, copy, entries.values_list("placements", flat=True).first() or {})
    if name != job.name:
        gangs.renew_application(job.job_kind, copy, gangs.run_id(copy, job.uid[:5]))
    return as_written(copy, job.cluster)


def as_written(job: Json, cluster: Cluster) -> Json:
    """With its limits only named, as an author would have them."""
    erase_limits(JOB_KINDS[key_of(job)], job, cluster.nodes())
    return copies.tidied(job)


def changes(job: Job, to: Json) -> str:
    """`to` must be as the server returns it, with the defaults that the stored job also has."""
    after = copies.for_rerun(JOB_KINDS[key_of(to)], to, to["metadata"]["name"])
    return manifests.diff(copy_of(job, job.name), as_written(after, job.cluster))


def description_of(job: Job | Schedule) -> Json:
    """Empty unless it was made from one, and has not been changed by other means since."""
    made = job.schedule_kind.fingerprint(job.manifest, of_template=True) if isinstance(job, Schedule) else ""
    return (
        Origin.objects.filter(uid=job.uid, fingerprint=made).values_list("description", flat=True).first()
        or {}
    )


def next_name(job: Job) -> str:
    """`train`, then `train-r2`, `train-r3`."""
    longest = job.job_kind.longest_name(job.manifest.load())
    stem = re.sub(r"-r\d+$", "", job.name)
    if len(stem) > (room := longest - len("-r999")):
        stem = stem[: max(room, 1)].rstrip("-.")
    others = Job.objects.filter(
        cluster=job.cluster_id, namespace=job.namespace, name__range=(f"{stem}-r0", f"{stem}-r:")
    )
    taken = set(others.values_list("name", flat=True))
    return next(name for number in count(2) if (name := f"{stem}-r{number}") not in taken)
