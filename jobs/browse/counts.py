"""How many jobs there are, and which values are worth filtering by."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet, Sum
from django.http import QueryDict

from jobs import database
from jobs.browse import planner
from jobs.browse.filters import JobFilter
from jobs.browse.paging import Page
from jobs.kinds.facts import State
from jobs.models import Access, Job, Tally

MOST = 1000  # Jobs that are counted one by one, where the tallies cannot tell.
_MOST_OF_BROAD = 100


class Over(int):
    """There are more than this."""

    def __format__(self, spec: str) -> str:
        return f"{int(self):,}+"

    def __str__(self) -> str:
        return format(self)


def tallied(access: Access, query: QueryDict | dict[str, Any]) -> Counter[str] | None:
    """Jobs by state, if the tallies know every filter of the query."""
    if any(query.get(name) for name in JobFilter.base_filters.keys() - {"cluster", *Tally.BY}):
        return None
    tallies = JobFilter.narrow(Tally.objects.visible_to(access), query)
    return Counter(dict(tallies.values_list("state").annotate(Sum("jobs"))))


def in_states(access: Access, query: QueryDict, page: Page, groups: Sequence[Collection[str]]) -> list[int]:
    """For each group of states, under every filter of the query but its state. Give the widest first."""
    if not (page.next or query.get("cursor") or any(query.getlist("state"))):  # The page has them all.
        return [sum(row.state in group for row in page.rows) for group in groups]
    filters = {name: query[name] for name in JobFilter.base_filters if name != "state" and query.get(name)}
    if (exact := tallied(access, filters)) is not None:
        return [sum(exact[state] for state in group) for group in groups]
    jobs = JobFilter.narrow(Job.objects.visible_to(access), filters)
    most = _MOST_OF_BROAD if planner.is_broad(jobs) else MOST
    seen, settled, found = Counter[str](), set[str](), []
    for group in groups:
        if not settled.issuperset(group) and sum(seen[state] for state in group) <= most:
            some = jobs if set(group) == set(State) else jobs.filter(state__in=group)
            sample = Counter(planner.values(some, "state", most + 1))
            seen |= sample
            settled.update(group if sample.total() <= most else ())
        found.append(_capped(sum(seen[state] for state in group), most))
    return found


def up_to(rows: QuerySet[Any], most: int) -> int:
    return _capped(planner.count(rows, most + 1), most)


def _capped(number: int, most: int) -> int:
    return Over(most) if number > most else number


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
