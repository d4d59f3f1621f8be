"""The rows of the list of schedules. A template would take most of a page's time over them."""

from functools import lru_cache

from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from dashboard.pages import tags
from dashboard.pages.markup import filled
from jobs.actions import SCHEDULE_ACTIONS, Action
from jobs.browse.runs import Recent, Run
from jobs.models import Access, Schedule

_ROW = (
    '<tr id="s{id}"{late}> <td>{state}</td> '
    '<td><a href="{url}">{name}</a> <small>{kind} in {namespace}</small>{cluster}{message}</td> '
    '<td><span title="{expression}">{words}</span> <small>{zone}</small></td> <td>{owner}</td> '
    '<td>{next_run}</td> <td class="runs">{runs}<small>{latest}</small></td> '
    '<td><form action="{act}" data-dialog><input type="hidden" name="uid" value="{uid}">'
    "{buttons}</form></td> </tr>"
)
_RUN = '<a class="state {style}" href="{url}" title="{words}" aria-label="{words}"></a>'


def offered(access: Access, schedule: Schedule) -> list[type[Action[Schedule]]]:
    allowed = (action for action in SCHEDULE_ACTIONS.values() if not action.why_not_allowed(access, schedule))
    return [action for action in allowed if action.is_offered(schedule) and not schedule.deleted_at]


def rendered(schedules: list[Recent], access: Access) -> dict[str, SafeString]:
    act = reverse("act-on-schedules")
    return {f"s{each.schedule.id}": _row(each, access, act) for each in schedules}


def _row(recent: Recent, access: Access, act: str) -> SafeString:
    schedule = recent.schedule
    return filled(
        _ROW,
        id=schedule.id,
        late=SafeString(' class="late"') if recent.state == "Overdue" else "",
        state=tags.state(recent.state),
        url=schedule.get_absolute_url(),
        name=schedule.name,
        kind=schedule.job_kind,
        namespace=schedule.namespace,
        cluster=tags.badge(access.label(schedule.cluster_id)),
        message=recent.message and format_html("<p>{}</p>", Truncator(recent.message).chars(200)),
        expression=schedule.schedule,
        words=schedule.words or schedule.schedule,
        zone=schedule.zone_in_words,
        owner=schedule.owner,
        next_run=tags.when(slot, "in") if (slot := recent.next_run_at) else "",
        runs=SafeString("".join(map(_dot, recent.runs))),
        latest=recent.runs[-1].state if recent.runs else "No runs",
        act=act,
        uid=schedule.uid,
        buttons=_buttons(tuple(each for each in offered(access, schedule) if each.in_rows)),
    )


@lru_cache(maxsize=4096)
def _dot(run: Run) -> SafeString:
    url = reverse("job", args=[run.uid])
    return filled(_RUN, style=run.state.lower(), url=url, words=f"{run.name}: {run.state}")


@lru_cache
def _buttons(actions: tuple[type[Action[Schedule]], ...]) -> SafeString:
    labels = ((each.name, each.label) for each in actions)
    return format_html_join("", '<button name="do" value="{}">{}</button>', labels)
