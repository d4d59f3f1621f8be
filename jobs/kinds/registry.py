"""Every kind that Runyard knows, by key."""

from jobs.formats.objects import Json, Owner, controller_of, group_of, text
from jobs.kinds import batch, kubedl, kubeflow, schedules
from jobs.kinds.base import JobKind
from jobs.kinds.facts import kind_key

JOB_KINDS: dict[str, JobKind] = {kind.key: kind for kind in (batch.JOB, *kubeflow.KINDS, *kubedl.KINDS)}
SCHEDULE_KINDS = {kind.key: kind for kind in (schedules.CRON_JOB, schedules.CRON)}


def key_of(obj: Json) -> str:
    return kind_key(group_of(text(obj, "apiVersion")), text(obj, "kind"))


def parent_job(obj: Json) -> Owner | None:
    """The job that controls a pod or a child Job."""
    owner = controller_of(obj)
    return owner if owner and kind_key(owner.group, owner.kind) in JOB_KINDS else None


def parent_schedule(job: Json) -> Owner | None:
    owner = controller_of(job)
    return owner if owner and kind_key(owner.group, owner.kind) in SCHEDULE_KINDS else None
