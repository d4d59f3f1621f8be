from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone
from django_filters import CharFilter, ChoiceFilter

from jobs.browse.filters import NONE, GroupFilter, Rows
from jobs.browse.usage.endings import Endings, endings
from jobs.browse.usage.sums import amounts
from jobs.formats.cron import zone_named
from jobs.formats.problems import BadInput, Problem
from jobs.history.buckets import RATES
from jobs.history.life import HOUR
from jobs.history.periods import Period, period_of
from jobs.kinds.facts import State
from jobs.models import Access, UsageBucket, UsageGroup

GROUPINGS = (*UsageGroup.BY, "cluster")
_OF_ONE_CLUSTER = ("namespace", "queue")  # In another cluster, the same name is another thing.


class UsageQuery(GroupFilter):
    by = ChoiceFilter(
        choices=[(name, name) for name in GROUPINGS], method="keep", help_text="By default `namespace`."
    )
    since = CharFilter(
        method="keep", help_text="The first day, or a time. By default, 30 days before the end."
    )
    until = CharFilter(method="keep", help_text="The last day, or a time. By default, today.")
    time_zone = CharFilter(method="keep", help_text="In which days begin. By default UTC.")
    name = search = None  # type: ignore[assignment]

    def keep(self, rows: Rows, name: str, value: str) -> Rows:
        return rows


@dataclass(frozen=True)
class Figures:
    name: str
    gpu_hours: float
    cpu_hours: float
    wait_hours: float
    median_wait_seconds: float | None
    p95_wait_seconds: float | None
    finished: int
    succeeded: int
    failed: int
    success_rate: float | None  # Of those that succeeded or failed.
    preemptions: int
    preempted_gpu_hours: float


@dataclass(frozen=True)
class Step:
    since: datetime
    until: datetime
    gpu_hours: dict[str, float]


@dataclass(frozen=True)
class Report:
    period: Period
    by: str
    filters: dict[str, str]
    total: Figures
    groups: list[Figures]  # The most GPU-hours first.
    steps: list[Step]
    failures_by_cause: dict[str, int]  # The most first.
    failures_by_node: dict[str, int]
    is_qualified: bool = False  # Whether each group is named `cluster/name`.

    def group(self, name: str) -> dict[str, str]:
        """The filters that pick one out."""
        cluster, _, bare = name.rpartition("/")
        return {"cluster": cluster, self.by: bare} if self.is_qualified else {self.by: name}

    @property
    def since(self) -> datetime:
        return self.period.local(self.period.start)

    @property
    def until(self) -> datetime:
        return self.period.local(self.period.end)

    def jobs_query(self, during: Step | None = None, *, finished: bool = False, **filters: str) -> str:
        """Lists the jobs behind a figure: those that were alive in the period, or that finished in it."""
        period, prefix = during or self, "finished_" * finished
        times = {f"{prefix}since": period.since.isoformat(), f"{prefix}until": period.until.isoformat()}
        return urlencode(
            self.filters | {name: value or NONE for name, value in filters.items()} | times, safe=":/"
        )


def report(access: Access, query: dict[str, str]) -> Report:
    """Raises BadInput."""
    buckets, now = UsageQuery.narrow(UsageBucket.objects.visible_to(access), query), timezone.now()
    by, zone = query.get("by") or UsageGroup.BY[0], _zone(query.get("time_zone", ""))
    period = period_of(query.get("since", "").strip(), query.get("until", "").strip(), zone, now)
    moment, edges = int(now.timestamp()), period.edges
    is_qualified = by in _OF_ONE_CLUSTER and len(access.only(query.get("cluster", "").strip()).clusters) > 1
    column = "cluster__name" if by == "cluster" else "qualified" if is_qualified else by
    if is_qualified:
        both = Concat(F("group__cluster__name"), Value("/"), F(f"group__{by}"), output_field=TextField())
        buckets = buckets.annotate(group__qualified=both)
    (used,) = amounts(buckets, column, RATES, (period.start, period.end), moment, "preemptions")
    ended = endings(buckets, column, period.start, period.end)
    figures = [
        _figures(
            name, {what: each.get(name, 0) for what, each in used.items()}, ended.by_name.get(name, Endings())
        )
        for name in set(ended.by_name).union(*used.values())
    ]
    return Report(
        period,
        by,
        {name: query[name] for name in GROUPINGS if query.get(name)},
        _figures("", {what: sum(each.values()) for what, each in used.items()}, ended.total),
        sorted(figures, key=lambda each: (-each.gpu_hours, -each.cpu_hours, each.name)),
        [
            Step(
                period.local(start),
                period.local(end),
                {name: each / HOUR for name, each in step["gpu"].items()},
            )
            for (start, end), step in zip(
                pairwise(edges), amounts(buckets, column, ("gpu",), edges, moment), strict=True
            )
        ],
        dict(ended.reasons.most_common()),
        dict(ended.nodes.most_common()),
        is_qualified,
    )


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(str(zone_named(name)))
    except ValueError as error:
        raise BadInput(Problem(f"{error}.", "time_zone")) from error


def _figures(name: str, used: dict[str, float], ended: Endings) -> Figures:
    succeeded, failed = ended.states[State.SUCCEEDED], ended.states[State.FAILED]
    return Figures(
        name=name,
        gpu_hours=used["gpu"] / HOUR,
        cpu_hours=used["millicpu"] / 1000 / HOUR,
        wait_hours=used["waiting"] / HOUR,
        median_wait_seconds=ended.median_wait,
        p95_wait_seconds=ended.high_wait,
        finished=ended.states.total(),
        succeeded=succeeded,
        failed=failed,
        success_rate=succeeded / (succeeded + failed) if succeeded + failed else None,
        preemptions=round(used["preemptions"]),
        preempted_gpu_hours=used["wasted"] / HOUR,
    )
