"""Why a job is not running, as its queue stands at this moment."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any

from jobs import statements
from jobs.browse import likely
from jobs.browse.lines import Place, line_of
from jobs.browse.pools import Pool, Shortage, pools_of
from jobs.formats.quantities import describe_amount
from jobs.kinds.facts import State
from jobs.kinds.resources import resource_name
from jobs.models import Access, Job, QueueEntry
from jobs.queues.facts import HOPELESS
from jobs.queues.forecast import Range
from jobs.statements import Select

_READ = (
    *("id", "cluster_id", "job_uid", "system", "namespace", "queue", "in_line", "created_at"),
    *("requests", "roles", "divisible", "gang_reserved", "gang_size"),
    *("reason", "message", "raw_message", "preempted_by"),
)
_ABOUT_QUOTA = ("", "WaitingForQuota", "Preempted")


@dataclass(frozen=True)
class Standing:
    reason: str
    message: str
    raw_message: str = ""
    place: Place | None = None
    start: Range | None = None
    queue_url: str = ""
    gang: tuple[int, int] | None = None  # Reserved, of how many.

    @property
    def is_hopeless(self) -> bool:
        return self.reason in HOPELESS

    @property
    def start_in_words(self) -> str:
        return likely.in_words(self.start) if self.start else ""


def standings(jobs: Collection[Any], access: Access) -> dict[str, Standing]:
    """By UID, for every job. It takes rows with a job's columns as well as jobs."""
    found = {job.uid: Standing(job.reason, job.message) for job in jobs}
    waiting = {job.uid: job for job in jobs if job.queue and job.state in (State.QUEUED, State.PENDING)}
    if waiting:
        entries = statements.named(Select(QueueEntry, _READ, {"job_uid": waiting}, "deleted_at IS NULL"))
        found |= _explained(sorted(entries, key=attrgetter("created_at")), waiting, access)
    return found


def never_fits(shortage: Shortage) -> str:
    return (
        f"Can never fit: it asks for {_size(shortage)}, and its queue gives at most {_available(shortage)}."
    )


def _explained(entries: list[Any], jobs: dict[str, Any], access: Access) -> Iterator[tuple[str, Standing]]:
    pools, starts_in, link_to = pools_of(access), cache(likely.likely_starts), cache(Pool.get_absolute_url)
    line_in = cache(line_of)
    winners = [entry.preempted_by for entry in entries if entry.preempted_by]
    names = (
        dict(Job.objects.visible_to(access).filter(uid__in=winners).values_list("uid", "name"))
        if winners
        else {}
    )
    for entry in entries:
        job, pool = (
            jobs[entry.job_uid],
            pools.entered(entry.cluster_id, entry.system, entry.namespace, entry.queue),
        )
        if (entry.cluster_id, entry.system) != (job.cluster_id, job.queue_system):
            continue
        line = line_in(pool.line) if pool and entry.in_line and job.state == State.QUEUED else None
        place = line.place_of(entry.id) if line else None
        reason, message = job.reason, job.message
        if pool and line and reason in _ABOUT_QUOTA:
            reason, message = _obstacle(entry, pool, place) or (
                reason,
                entry.message if job.reason != "Preempted" else "",
            )
        if job.reason == "Preempted":
            winner = names.get(entry.preempted_by, "another job")
            reason, message = job.reason, f"Preempted by {winner}. {message if pool and line else ''}".strip()
        has_hope = (
            line and place and place.position <= likely.DEPTH and reason not in (*HOPELESS, "QueueInactive")
        )
        yield (
            job.uid,
            Standing(
                reason,
                message,
                entry.raw_message,
                place,
                starts_in(line).get(entry.id) if has_hope else None,
                link_to(pool.line) if pool else "",
                (entry.gang_reserved, entry.gang_size) if entry.gang_size > 1 else None,
            ),
        )


def _obstacle(entry: QueueEntry, entered: Pool, place: Place | None) -> tuple[str, str] | None:
    """None where the numbers show none, though its scheduler may know of one."""
    pool = entered.line
    for queue in (pool.queue, entered.queue):
        if queue.state != "Open":
            return "QueueInactive", f"The queue {queue.name} is held or inactive."
    for shortage in pool.shortages_of(entry, ever=True):
        return "ExceedsQuota", never_fits(shortage)
    for shortage in pool.shortages_of(entry):
        verb = "is" if shortage.available == 1 else "are"
        return (
            "WaitingForQuota",
            f"Short of quota: it needs {_size(shortage)}, and {_available(shortage)} {verb} free.",
        )
    if place and place.position > 1 and not entry.divisible and (pool.queue.strict or not entry.reason):
        return "BehindOthers", "It would fit, but waits for the jobs ahead of it."
    return None


def _size(shortage: Shortage) -> str:
    flavor = f" ({shortage.flavor})" if shortage.flavor else ""
    return f"{describe_amount(shortage.resource, shortage.needed)} {resource_name(shortage.resource)}{flavor}"


def _available(shortage: Shortage) -> str:
    return describe_amount(shortage.resource, shortage.available)
