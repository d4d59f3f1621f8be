"""Reads the first few jobs of any filter in any order, without reading all of history.

Neither database can tell which way is quick when filters go together, so its own gets only a moment. Next
come the cohorts that match, or the candidates of one condition, if they are few. Failing that, a walk along
the order gets a moment, and then half as long as the best other way would take. All give the same rows.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import accumulate
from typing import Any, TypeVar

from django.db.models import Q, QuerySet

from jobs import database
from jobs.browse import candidates, cohorts, conditions, known, trials
from jobs.browse.candidates import FOR_A_ROW, Candidates
from jobs.browse.index_hints import through
from jobs.models import Cohort, Job

Rows = QuerySet[Any, Any]
Answer = TypeVar("Answer")

FEW = 2500
# In milliseconds.
_MOMENT = 2.5
QUICK = 10

_WALKED = {each.fields[0]: each.name for each in reversed(Job._meta.indexes) if not each.condition}


def first(rows: Rows, most: int) -> list[Any]:
    """`list(rows[:most])`, for rows that are ordered by names of fields."""
    return _read(rows, most, list)


def count(rows: Rows, most: int) -> int:
    return _read(rows.order_by(), most, QuerySet.count)


def values(rows: Rows, field: str, most: int) -> list[Any]:
    """Of any `most` of the rows."""
    return _read(rows.order_by(), most, lambda some: database.columns(some, field)[0])


def states(rows: Rows) -> Counter[str] | None:
    """How many jobs are in each, unless that would take long to find out."""
    rows = conditions.tightened(rows)
    return cohorts.states(rows) if cohorts.cost(rows, cohorts.at_most(rows)) <= QUICK else None


def _read(rows: Rows, most: int, read: Callable[[Rows], Answer]) -> Answer:
    if rows.model is not Job or conditions.named(rows.query.where) <= {"cluster"}:
        return read(rows[:most])
    rows = conditions.tightened(rows)
    with _for_a_moment(most):
        return read(rows[:most])
    rows = conditions.tightened(known.bounded(rows, _order(rows)))
    if cohorts.cost(rows, cohorts.at_most(rows), most) <= QUICK:
        return _taken(cohorts.first(rows, most), rows, read)
    ways = candidates.of(rows.query.where, but=cohorts.FIELDS)
    if narrow := next((each for each in ways if each.size(FEW) < FEW), None):
        return _taken(_first_of(narrow, rows, most), rows, read)
    with _for_a_moment(most, may_sort=False):
        return read(_walk(rows)[:most] if rows.ordered else cohorts.first(rows, most).among(rows))
    if _order(rows) not in Cohort.BY:
        return _measured(rows, most, read, ways, cohorts.total(cohorts.sizes(rows, "state").values()))
    return _value_by_value(rows, most, read, ways)


def _for_a_moment(most: int, may_sort: bool = True) -> AbstractContextManager[None]:
    planning = _MOMENT * database.is_shared()
    return trials.within(planning + _MOMENT + most * FOR_A_ROW, may_sort=may_sort)


def _value_by_value(rows: Rows, most: int, read: Callable[[Rows], Any], ways: list[Candidates]) -> Any:
    """Filters go together: a walk by owner would pass every job of those who never use the namespace."""
    sizes = cohorts.sizes(rows, str(rows.query.order_by[0]))
    before = accumulate((each.jobs for each in sizes.values()), initial=0)
    # The first values fill the page, unless other conditions drop their jobs.
    leading = tuple(value for value, jobs in zip(sizes, before, strict=False) if jobs < most)
    found: list[Any] = []
    for some in dict.fromkeys([leading, tuple(sizes)]):
        if some and len(found) < most:
            size = cohorts.total(sizes[value] for value in some)
            found = _measured(rows.filter(**{f"{_order(rows)}__in": some}), most, read, ways, size)
    return found


def _measured(
    rows: Rows, most: int, read: Callable[[Rows], Answer], ways: list[Candidates], size: cohorts.Size
) -> Answer:
    best, cost = cohorts.first(rows, most), cohorts.cost(rows, size, most)
    for each in ways:
        if cost > QUICK and (its_cost := each.size(int(cost / FOR_A_ROW) + 1) * FOR_A_ROW) < cost:
            best, cost = _first_of(each, rows, most), its_cost
    if rows.ordered and cost > QUICK:
        with trials.within(cost / 2, may_sort=False):
            return read(_walk(rows)[:most])
    return _taken(best, rows, read)


def _taken(some: Candidates, rows: Rows, read: Callable[[Rows], Answer]) -> Answer:
    with trials.tuned():
        return read(some.among(rows))


def _first_of(some: Candidates, rows: Rows, most: int) -> Candidates:
    """Only ids are sorted, since whole rows are wide."""
    return Candidates.of(some.among(rows)[:most])


def _walk(rows: Rows) -> Rows:
    if _order(rows) == "name" and (texts := conditions.texts_in_name(rows.query.where)):
        # The names with a word lie together, and PostgreSQL would read the row of each before them.
        order = str(rows.query.order_by[0])
        names = through("job_by_name", Job.objects.filter(*(Q(name__contains=each) for each in texts)))
        start = names.order_by(order).values("name")[:1]
        rows = rows.filter(**{"name__lte" if order.startswith("-") else "name__gte": start})
    return through(_WALKED[_order(rows)], rows)


def _order(rows: Rows) -> str:
    return str(next(iter(rows.query.order_by), "")).removeprefix("-")
