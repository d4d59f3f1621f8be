"""The jobs in a queue as one person may see them: every one counts, but not every one has a name."""

from collections.abc import Sequence
from dataclasses import dataclass

from jobs.browse.lines import Line, Place, holders
from jobs.browse.pools import Pool
from jobs.browse.standing import Standing, standings
from jobs.models import Access, Job, QueueEntry


@dataclass(frozen=True)
class Occupant:
    entry_id: int
    gpus: int
    job: Job | None  # None where it may not be seen, or is of a kind that is not mirrored.
    standing: Standing | None = None
    place: Place | None = None
    amount: float = 0  # Of the resource that was asked about.
    borrows: bool = False


def waiting(line: Line, access: Access, start: int, count: int) -> list[Occupant]:
    entries = line.part(start, count)
    jobs = _jobs(entries, access)
    found = standings(jobs.values(), access)
    return [
        Occupant(e.id, e.gpus, jobs.get(e.job_uid), found.get(e.job_uid), line.place_of(e.id))
        for e in entries
    ]


def holding(pool: Pool, access: Access, resource: str = "", flavor: str = "") -> list[Occupant]:
    """The latest admitted first. They are said to borrow, as they would be the first to give back."""
    entries = [
        each
        for each in holders(pool)
        if not resource
        or (each.requests.get(resource) and (not flavor or flavor in each.flavors.get(resource, ())))
    ]
    jobs, found = _jobs(entries, access), []
    borrowed = sum(
        each.borrowed for each in pool.balances if (each.resource, each.flavor) == (resource, flavor)
    )
    for entry in entries:
        amount = entry.requests.get(resource, 0)
        found.append(
            Occupant(entry.id, entry.gpus, jobs.get(entry.job_uid), amount=amount, borrows=borrowed > 0)
        )
        borrowed -= amount
    return found


def _jobs(entries: Sequence[QueueEntry], access: Access) -> dict[str, Job]:
    return {
        job.uid: job
        for job in Job.objects.visible_to(access).filter(uid__in=[each.job_uid for each in entries])
    }
