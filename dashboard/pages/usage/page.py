from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from dashboard.pages.usage import charts
from jobs.browse.filters import NONE
from jobs.browse.usage import Figures, Report, UsageQuery, report
from jobs.formats.cron import zone_names
from jobs.formats.problems import BadInput
from jobs.kinds.facts import State
from jobs.models import Access, UsageGroup

ZONE_COOKIE = "runyard_zone"
SHOWN_GROUPS = 100
_WORDS = {
    "namespace": "namespace",
    "owner": "owner",
    "queue": "queue",
    "kind": "kind",
    "gpu_type": "GPU type",
    "cluster": "cluster",
}
_UNNAMED = {"owner": "Not recorded", "queue": "No queue"}


@never_cache
def usage(request: HttpRequest) -> HttpResponse:
    access, zone = Access.of(request.user), request.COOKIES.get(ZONE_COOKIE, "")
    asked = {name: value for name in UsageQuery.base_filters if (value := request.GET.get(name))}
    query = ({"time_zone": zone} if zone in zone_names() else {}) | asked
    context: dict[str, Any] = {
        "access": access,
        "asked": asked,
        "notices": {"no_access": access.sees_nothing},
    }
    try:
        found = report(access, query)
    except BadInput as error:
        return render(request, "usage/page.html", context | {"error": error}, status=400)
    context |= (
        _controls(found, asked, access) | _figures(found) | {"export": urlencode(query | {"format": "csv"})}
    )
    return render(request, "usage/page.html", context)


def _controls(found: Report, asked: dict[str, str], access: Access) -> dict[str, Any]:
    def link(**changes: str) -> str:
        return "?" + urlencode({name: value for name, value in (asked | changes).items() if value})

    today, days = timezone.localdate(timezone=found.period.zone), _days(found)
    month = today.replace(day=1)
    periods = {
        "Today": (today, today),
        "7 days": (today - timedelta(6), today),
        "30 days": (today - timedelta(29), today),
        "Last month": ((month - timedelta(1)).replace(day=1), month - timedelta(1)),
        "12 months": ((month - timedelta(320)).replace(day=1), today),
    }
    return {
        "days": days,
        "periods": [
            (name, link(since=str(each[0]), until=str(each[1])), each == days)
            for name, each in periods.items()
        ],
        "tabs": [
            (words, link(by=name), name == found.by)
            for name, words in _WORDS.items()
            if name != "cluster" or access.choices
        ],
        "chips": [(_WORDS[name], value, link(**{name: ""})) for name, value in found.filters.items()],
        "narrow": link(
            **{
                **dict.fromkeys(found.group(""), ""),
                "by": next((n for n in UsageGroup.BY if n != found.by and n not in asked), found.by),
            }
        ),
    }


def _figures(found: Report) -> dict[str, Any]:
    jobs_url = reverse("jobs")

    def label(name: str) -> str:
        group = found.group(name)  # The name comes first, since a chart cuts off the end.
        where = f" on {group['cluster']}" if found.is_qualified else ""
        return (group[found.by] or _UNNAMED.get(found.by, "Not named")) + where

    def links(each: Figures, **filters: str) -> dict[str, Any]:
        return {
            "label": label(each.name),
            "query": urlencode({name: value or NONE for name, value in filters.items()}),
            "figures": each,
            "alive": f"{jobs_url}?{found.jobs_query(None, finished=False, **filters)}",
            "finished": f"{jobs_url}?{found.jobs_query(None, finished=True, **filters)}",
        }

    def failures(field: str, counted: dict[str, int]) -> dict[str, Any]:
        query = found.jobs_query(finished=True, state=State.FAILED)
        return charts.bars(
            [
                charts.Bar(
                    name or "Not given", count, f"{jobs_url}?{query}&{urlencode({field: name or NONE})}"
                )
                for name, count in counted.items()
            ],
            len(counted),
        )

    rows = [links(each, **found.group(each.name)) for each in found.groups[:SHOWN_GROUPS]]
    first, last = _days(found)
    days = f"{first:%-d %b %Y}" + f" to {last:%-d %b %Y}" * (first != last)
    return {
        "report": found,
        "by": _WORDS[found.by],
        "caption": ", ".join([f"{days} ({found.period.zone})", *found.filters.values()]),
        "total": links(found.total),
        "rows": rows,
        "over_time": charts.columns(found, label, jobs_url),
        "shares": charts.bars(
            [charts.Bar(row["label"], row["figures"].gpu_hours, row["alive"]) for row in rows],
            len(found.groups),
        ),
        "causes": failures("reason", found.failures_by_cause),
        "nodes": failures("node", found.failures_by_node),
    }


def _days(found: Report) -> tuple[date, date]:
    return found.since.date(), found.period.local(found.period.end - 1).date()
