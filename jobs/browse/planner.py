"""Reads the first few jobs of any filter in any order, without reading all of history.

Neither database can tell which way is quick when filters go together, so the ways are costed here. The
cohorts that match, or the candidates of one condition, take a time that is known. A walk along the order ends
with the page if the jobs are spread along it, and is cut short if they are not. All give the same rows.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from jobs import database
from jobs.browse import candidates, cohorts, conditions, known, on_node, trials
from jobs.browse.candidates import FOR_A_ROW, FOR_THE_NEXT_ROW, Candidates
from jobs.browse.index_hints import through
from jobs.models import Cohort, Job

Rows = QuerySet[Any, Any]

# In milliseconds.
_MOMENT = 1.5
QUICK = 10
_FOR_A_NAME = 0.00008  # To pass it in their index.

_WITH_A_WORD = 1 / 8  # A guess at the share of names.
_MOST_VALUES = 20  # To seek one by one.
_WALKED = {each.fields[0]: each.name for each in reversed(Job._meta.indexes) if not each.condition}


class _Way[Answer](NamedTuple):
    cost: float  # In milliseconds.
    read: Callable[[], Answer]


def first(rows: Rows, most: int) -> list[Any]:
    """`list(rows[:most])`, for rows that are ordered by names of fields."""
    if rows.model is not Job or conditions.named(rows.query.where) <= {"cluster"}:
        return list(rows[:most])
    if conditions.is_impossible(rows):
        return []
    rows = conditions.tightened(rows)
    if on_node.is_asked(rows):
        return on_node.first(rows, most)
    extent = known.extent()
    if extent.jobs < trials.MANY_JOBS or _order(rows) == "created_at":  # The database is mostly right then.
        with trials.within(_MOMENT + most * FOR_A_ROW):
            return list(rows[:most])
    rows = conditions.tightened(known.bounded(rows, _order(rows)))
    if _order(rows) in Cohort.BY:
        return _value_by_value(rows, most, extent)
    size = cohorts.size(rows)
    return _first(rows, most, extent, size, size.jobs / (extent.jobs or 1))


def states(rows: Rows) -> Counter[str] | None:
    """How many jobs are in each, unless that would take long to find out."""
    if conditions.is_impossible(rows):
        return Counter()
    rows = conditions.tightened(rows)
    if on_node.is_asked(rows):
        return on_node.states(rows)
    return cohorts.states(rows) if cohorts.cost(rows, cohorts.size(rows), known.extent()) <= QUICK else None


def some_states(rows: Rows, most: int) -> Counter[str]:
    """Of any `most` of the jobs."""
    rows, extent = conditions.tightened(rows.order_by()), known.extent()
    if conditions.is_impossible(rows) or not (size := cohorts.size(rows)).jobs:
        return Counter()

    def counted(some: Rows) -> Counter[str]:
        return Counter(database.columns(some[:most], "state")[0])

    whole = _Way(cohorts.cost(rows, size, extent), partial(cohorts.states, rows, most))
    wanted = most / size.jobs / _share_with_words(rows)
    early = _Way(whole.cost * wanted / (_share_created(rows, extent) or 1), whole.read)
    if (own := wanted * extent.jobs * FOR_THE_NEXT_ROW) < early.cost:
        early = _Way(own, partial(counted, rows))
    return _quickest(rows, size, extent, whole, early, lambda some: counted(some.among(rows)))


def _value_by_value(rows: Rows, most: int, extent: known.Extent) -> list[Any]:
    """Filters go together: a walk by owner would pass every job of those who never use the namespace."""
    sizes = cohorts.sizes(rows, str(rows.query.order_by[0]))
    before = accumulate((each.jobs for each in sizes.values()), initial=0)
    share = _share_created(rows, extent) * _share_with_words(rows)
    # The first values fill the page, unless other conditions drop more of their jobs than was thought.
    leading = tuple(value for value, jobs in zip(sizes, before, strict=False) if jobs * share < most)
    walked = extent.jobs
    if _order(rows) in conditions.fixed(rows.query.where):  # A walk passes no job with another value.
        walked = cohorts.size(Job.objects.filter(*conditions.on(rows.query.where, [_order(rows)]))).jobs
    found: list[Any] = []
    for some in dict.fromkeys([leading if len(leading) <= _MOST_VALUES else (), tuple(sizes)]):
        if some and len(found) < most:
            theirs = rows.filter(**{f"{_order(rows)}__in": some}) if len(some) <= _MOST_VALUES else rows
            size = cohorts.total(sizes[value] for value in some)
            found = _first(theirs, most, extent, size, cohorts.total(sizes.values()).jobs / (walked or 1))
    return found


def _first(rows: Rows, most: int, extent: known.Extent, size: cohorts.Size, share: float) -> list[Any]:
    """`share` is of the jobs along a walk that the filters on a cohort's fields leave."""
    share *= _share_with_words(rows)
    to_start = 0.0
    if _order(rows) == "name":
        share *= _share_created(rows, extent)  # In any other order the walk keeps within the times.
        to_start = extent.jobs / 2 * _FOR_A_NAME if conditions.texts_in_name(rows.query.where) else 0
    for_a_row = FOR_THE_NEXT_ROW if _order(rows).endswith("_at") else FOR_A_ROW
    return _quickest(
        rows,
        size,
        extent,
        _Way(cohorts.cost(rows, size, extent, most), lambda: list(cohorts.first(rows, most).among(rows))),
        _Way(to_start + most / share * for_a_row if share else inf, lambda: list(_walk(rows)[:most])),
        # Only ids are sorted, since whole rows are wide.
        lambda some: list(Candidates.of(some.among(rows)[:most]).among(rows)),
    )


def _quickest[Answer](
    rows: Rows,
    size: cohorts.Size,
    extent: known.Extent,
    sure: _Way[Answer],
    hopeful: _Way[Answer],
    read_among: Callable[[Candidates], Answer],
) -> Answer:
    """Tries the hopeful way while it promises to beat the best sure one. A try that is cut short goes on.

    Counting candidates takes time too, so the first round counts only as far as its try may last.
    """
    others = _candidates(rows, size, extent) if sure.cost > QUICK / 2 else []
    hope = hopeful.cost
    for patience in (2 * hope + QUICK, inf):
        for least, each in others:
            enough = int(min(sure.cost, patience) / each.for_a_row)
            if least < enough and (jobs := max(least, each.size(enough))) < enough:
                sure = _Way(jobs * each.for_a_row, partial(read_among, each))
                if not least:  # Its condition is rarer than the hope allowed for.
                    hope = hopeful.cost * _share_with_words(rows) * extent.jobs / (jobs or 1)
        if hope + _MOMENT < sure.cost:
            with trials.within(min(patience, max(sure.cost / 2, 2 * hope)), may_sort=False):
                return hopeful.read()
        if sure.cost <= 2 * patience:
            break
    with trials.tuned():
        return sure.read()


def _candidates(rows: Rows, size: cohorts.Size, extent: known.Extent) -> list[tuple[float, Candidates]]:
    """With the fewest that each is likely to have, where that is known. It spares counting most of them."""
    share = _share_created(rows, extent)
    least = {"created_at": extent.jobs * share / 2} | dict.fromkeys(cohorts.FIELDS, size.jobs * share)
    # Over all time, the index of cohorts is better than that of one of their fields.
    found = candidates.of(rows.query.where, but=cohorts.FIELDS if share == 1 else ())
    return sorted(((least.get(each.by, 0), each) for each in found), key=itemgetter(0))


def _share_created(rows: Rows, extent: known.Extent) -> float:
    return extent.share(*conditions.bounds(rows.query.where, "created_at"))


def _share_with_words(rows: Rows) -> float:
    return _WITH_A_WORD if conditions.texts_in_name(rows.query.where) else 1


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
