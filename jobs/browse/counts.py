"""How many jobs there are, and which values are worth filtering by."""

from collections import Counter

from django.db.models import Count, Sum
from django.http import QueryDict

from jobs.browse.filters import JobFilter
from jobs.models import Access, Job, Tally


def by_state(access: Access, query: QueryDict) -> Counter[str]:
    """Under every filter of the query but its state."""
    filters = {name: query[name] for name in JobFilter.base_filters if name != "state" and query.get(name)}
    if filters.keys() <= {"cluster", *Tally.BY}:
        tallies = JobFilter.narrow(Tally.objects.visible_to(access), filters)
        return Counter(dict(tallies.values_list("state").annotate(Sum("jobs"))))
    jobs = JobFilter.narrow(Job.objects.visible_to(access), filters)
    return Counter(dict(jobs.values_list("state").annotate(Count("id"))))


def choices(access: Access) -> dict[str, list[str]]:
    """For each filter, the values that some visible job has."""
    tallies = Tally.objects.visible_to(access).filter(jobs__gt=0)
    groups = list(tallies.values_list("namespace", "queue", "kind", "owner", named=True).distinct())
    return {
        **({"cluster": access.choices} if access.choices else {}),
        "namespace": sorted({group.namespace for group in groups}),
        "queue": sorted({f"{group.namespace}/{group.queue}" for group in groups if group.queue}),
        "kind": sorted({group.kind for group in groups}),
        "owner": sorted({group.owner for group in groups if group.owner}),
    }
