"""A job's limits in words. One that nothing enforces is left out."""

from jobs.formats.durations import spell_duration
from jobs.formats.objects import Json, text
from jobs.kinds.base import MAX_RETRIES, JobKind, Retries
from jobs.limits import policy
from jobs.limits.fields import PLACED_FIELD, has_own_deadline
from jobs.limits.steps import can_restart

_BY_US = "enforced while Runyard runs"


def limits_in_words(kind: JobKind, job: Json) -> dict[str, str]:
    limits, words = policy.in_force(job), {}
    if limits.timeout:
        by = "its pods’ start included" if has_own_deadline(kind, job, limits.timeout) else _BY_US  # noqa: RUF001
        words["Time limit"] = f"{spell_duration(limits.timeout, ' ')}, {by}"
    if limits.max_wait_duration:
        words["Longest wait"] = f"{spell_duration(limits.max_wait_duration, ' ')}, {_BY_US}"
    if limits.retries is Retries.NONE:
        words["If a pod fails"] = "The job fails"
    elif limits.retries is Retries.JOB and kind.restarts_as_one(job):
        words["If a pod fails"] = f"{kind.label} restarts every pod"
    elif limits.retries is Retries.JOB and can_restart(kind, job):
        words["If a pod fails"] = f"Every pod restarts, up to {MAX_RETRIES} times, {_BY_US}"
    if placed := text(job, *PLACED_FIELD):
        words["Capacity"] = placed.replace("_", " ").capitalize()
    return words
