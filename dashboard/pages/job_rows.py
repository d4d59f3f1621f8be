"""The rows of the list of jobs. A template would take most of a page's time over them."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from dashboard.pages import tags
from dashboard.pages.live_page import element
from dashboard.pages.markup import filled
from jobs import hints, statements
from jobs.actions import JOB_ACTIONS, Action
from jobs.browse import remembered
from jobs.browse.standing import standings
from jobs.kinds.facts import State
from jobs.models import Access, Job
from jobs.queues.facts import HOPELESS

FIELDS = tuple(field.attname for field in Job._meta.concrete_fields)

Rendered = tuple[dict[str, SafeString], dict[str, str]]  # Rows, and places in line.

_ROW = (
    '<tr id="j{id}"> <td>{pick}</td> <td>{state}</td> '
    '<td><a href="{url}">{name}</a> <small>{kind} in {namespace}</small>{cluster}{sentence}</td> '
    "<td>{owner}</td> <td>{queue}</td> <td>{priority}</td> <td>{gpus}</td> "
    "<td>{time}</td> <td>{created}</td> <td>{buttons}</td> </tr>"
)
_PICK = '<input type="checkbox" name="uid" value="{uid}" aria-label="Select {name}">'

_ordinal = lru_cache(maxsize=8192)(ordinal)


def allowed(access: Access, job: Job) -> tuple[type[Action[Job]], ...]:
    return tuple(action for action in JOB_ACTIONS.values() if not action.why_not_allowed(access, job))


def offered(job: Job, actions: Iterable[type[Action[Job]]]) -> list[type[Action[Job]]]:
    return [action for action in actions if action.is_offered(job)]


@remembered.until()
def changed(subjects: frozenset[str], access: Access) -> Rendered:
    """Once for all the views that show any of them. Each takes only the rows that it already has."""
    among: dict[str, Collection[Any]] = {"uid": list(map(hints.uid_of, subjects)), "cluster": access.clusters}
    return rendered(statements.named(statements.Select(Job, FIELDS, among)), access)


def rendered(jobs: list[Any], access: Access) -> Rendered:
    rows, places, found = {}, {}, standings(jobs, access)
    for job in jobs:
        row_id, standing = f"j{job.id}", found[job.uid]
        place = None if standing.is_hopeless or not standing.message else standing.place
        rows[row_id] = _row(
            job, access, standing.reason, standing.message, standing.start_in_words, bool(place)
        )
        if place:
            places[place_id(row_id)] = _ordinal(place.position) or ""
    return rows, places


def place_id(row_id: str) -> str:
    return f"p{row_id[1:]}"


@lru_cache(maxsize=4096)
def _row(
    values: tuple[Any, ...], access: Access, reason: str, message: str, start: str, has_place: bool
) -> SafeString:
    job = Job.from_db(None, FIELDS, values)
    actions = [each for each in offered(job, allowed(access, job)) if each.in_rows]
    return filled(
        _ROW,
        id=job.id,
        pick=filled(_PICK, uid=job.uid, name=job.name) if actions else "",
        state=tags.state(job.state),
        url=job.get_absolute_url(),
        name=job.name,
        kind=job.job_kind.label,
        namespace=job.namespace,
        cluster=tags.badge(access.label(job.cluster_id)),
        sentence=_sentence(job, reason, message, start, has_place) if message or job.held_gpus else "",
        owner=job.owner,
        queue=job.queue,
        priority=job.priority_class or job.priority or "",
        gpus=job.gpus or "",
        time=_time(job),
        created=tags.when(job.created_at, "ago"),
        buttons=_buttons(tuple(actions)),
    )


def _sentence(job: Job, reason: str, message: str, start: str, has_place: bool) -> SafeString:
    standing = {"message": message, "is_hopeless": reason in HOPELESS, "start_in_words": start}
    place = format_html('<span id="p{}"></span> in line. ', job.id) if has_place else ""
    return format_html("<p>{}{}</p>", place, element("parts/sentence.html", job=job, standing=standing))


def _time(job: Job) -> str:
    if job.is_active:
        return tags.when(job.state_since, "for")
    if job.started_at and job.finished_at and job.state != State.LOST:
        return tags.between(job.started_at, job.finished_at)
    return ""


@lru_cache
def _buttons(actions: tuple[type[Action[Job]], ...]) -> SafeString:
    labels = ((each.name, each.name.capitalize() if each.preposition else each.label) for each in actions)
    return format_html_join("", '<button type="button" value="{}">{}</button>', labels)
