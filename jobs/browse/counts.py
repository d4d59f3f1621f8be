"""How many jobs there are, and which values are worth filtering by."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet, Sum
from django.http import QueryDict

from jobs import database
from jobs.browse import conditions, known, planner, trials
from jobs.browse.filters import JobFilter
from jobs.browse.paging import Page
from jobs.kinds.facts import State
from jobs.models import Access, Job, Tally
from jobs.models.tallies import COUNTS

MOST = 1000  # Jobs that are counted one by one, where the tallies cannot tell.


class Over(int):
    """There are more than this."""

    def __format__(self, spec: str) -> str:
        return f"{int(self):,}+"

    def __str__(self) -> str:
        return format(self)


def tallied(jobs: QuerySet[Job]) -> Counter[str] | None:
    """By state, if the tallies, the profiles or the cohorts know every condition on them."""
    for model in COUNTS:
        if (same := conditions.all_on(jobs.query.where, (*model.BY, "cluster"))) is not None:
            return Counter(
                dict(model._default_manager.filter(same).values_list("state").annotate(Sum("jobs")))
            )
    return Counter() if jobs.query.is_empty() else None


def filters_of(query: QueryDict) -> dict[str, Any]:
    """All of a list's query that the counts of its states depend on."""
    return {name: query[name] for name in JobFilter.base_filters if name != "state" and query.get(name)}


def in_states(
    access: Access, query: QueryDict, page: Page, groups: Sequence[Collection[str]], *, if_quick: bool
) -> list[int] | None:
    """For each group of states. Give the widest first. With `if_quick`, None if they would take long."""
    if not (page.next or query.get("cursor") or any(query.getlist("state"))):  # The page has them all.
        return [sum(row.state in group for row in page.rows) for group in groups]
    jobs = JobFilter.narrow(Job.objects.visible_to(access), filters_of(query))
    exact = tallied(jobs)
    if exact is None and if_quick and known.extent().jobs >= trials.MANY_JOBS:
        return None
    if exact is not None or (exact := planner.states(jobs)) is not None:
        return [sum(exact[state] for state in group) for group in groups]
    seen, settled, found = Counter[str](), set[str](), []
    for group in groups:
        if not settled.issuperset(group) and sum(seen[state] for state in group) <= MOST:
            some = jobs if set(group) == set(State) else jobs.filter(state__in=group)
            sample = planner.some_states(some, MOST + 1)
            seen |= sample
            settled.update(group if sample.total() <= MOST else ())
        found.append(_capped(sum(seen[state] for state in group)))
    return found


def of(rows: QuerySet[Any]) -> int:
    if rows.model is not Job:
        return _capped(rows.order_by()[: MOST + 1].count())
    if (exact := tallied(rows)) is not None or (exact := planner.states(rows)) is not None:
        return exact.total()
    return _capped(planner.some_states(rows, MOST + 1).total())


def _capped(number: int) -> int:
    return Over(MOST) if number > MOST else number


def choices(access: Access) -> dict[str, list[str]]:
    """For each filter, the values that some visible job has."""
    tallies = Tally.objects.visible_to(access).filter(jobs__gt=0)
    fields = ("namespace", "queue", "kind", "owner")
    namespaces, queues, kinds, owners = database.columns(tallies, *fields)
    pairs = set(zip(namespaces, queues, strict=True))
    return {
        **({"cluster": access.choices} if access.choices else {}),
        "namespace": sorted(set(namespaces)),
        "queue": sorted(f"{namespace}/{queue}" for namespace, queue in pairs if queue),
        "kind": sorted(set(kinds)),
        "owner": sorted(set(owners) - {""}),
    }
