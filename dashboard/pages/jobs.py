"""The list of jobs: where is my job?"""

import html
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot, element
from jobs import hints, statements
from jobs.actions import JOB_ACTIONS, Action
from jobs.browse import counts, remembered
from jobs.browse.filters import STATE_WORDS, JobFilter
from jobs.browse.paging import page_of
from jobs.browse.standing import standings
from jobs.kinds.facts import State
from jobs.kinds.pods import POD
from jobs.kinds.registry import JOB_KINDS
from jobs.models import Access, Job
from jobs.queues import kueue, yunikorn
from jobs.queues.facts import HOPELESS

TABS = {
    "": "All",
    "active": "Active",
    "running": "Running",
    "queued": "Queued",
    "pending": "Pending",
    "suspended": "Suspended",
    "failed": "Failed",
    "finished": "History",
}
COLUMNS = {
    "state": "State",
    "name": "Job",
    "owner": "Owner",
    "queue": "Queue",
    "-priority": "Priority",
    "-gpus": "GPUs",
    "": "Time",
    "-created_at": "Created",
}
_CHIPS = {
    "name": "Name",
    "schedule": "Schedule",
    "gpu_type": "GPU type",
    "reason": "Reason",
    "node": "Failed on",
    "preempted": "Preempted",
    "since": "Alive from",
    "until": "Created before",
    "finished_since": "Finished from",
    "finished_until": "Finished before",
}
_NOT_IN_FORM = ("state", *_CHIPS, "ordering", "limit")
_MIDNIGHT = re.compile(r"T00:00:00[-+][\d:]+$")
_FIELDS = tuple(field.attname for field in Job._meta.concrete_fields)


class JobsPage(ByCluster):
    template = "jobs.html"
    sources = (*JOB_KINDS, POD.key, kueue.WORKLOAD.key, yunikorn.APPLICATION.key)

    def topics(self) -> set[str]:
        return {hints.JOBS, hints.LINES, hints.QUEUES}

    def fill(self, snapshot: Snapshot) -> None:
        jobs = JobFilter.narrow(Job.objects.visible_to(self.access), self.query)
        page = page_of(jobs.values_list(*_FIELDS, named=True), self.query, JobFilter.ORDERINGS)
        snapshot.rows, snapshot.texts = _rendered(page.rows, self.access)
        snapshot.subjects = frozenset(hints.job(row.uid) for row in page.rows)
        totals = counts.in_states(
            self.access, self.query, page, [STATE_WORDS.get(word, list(State)) for word in TABS]
        )
        for word, total in zip(TABS, totals, strict=True):
            snapshot.parts[f"n{word}"] = format_html(
                '<span id="n{}" class="count">{}</span>', word, f"{total:,}"
            )
        snapshot.parts["pager"] = self.pager(page, "jobs", JobFilter)

    def patched(self, earlier: Snapshot, subjects: frozenset[str]) -> Snapshot:
        rows, places = _changed(subjects, self.access)
        shown = rows.keys() & earlier.rows.keys()
        theirs = {_place_id(row_id) for row_id in shown}
        return replace(
            earlier,
            rows=earlier.rows | {row_id: rows[row_id] for row_id in shown},
            texts={id_: words for id_, words in earlier.texts.items() if id_ not in theirs}
            | {id_: places[id_] for id_ in theirs & places.keys()},
        )

    def surroundings(self, snapshot: Snapshot) -> dict[str, Any]:
        chosen = ",".join(self.query.getlist("state")).lower()
        choices, me = counts.choices(self.access.everywhere), self.request.user.get_username()
        return {
            "kept": [(name, value) for name in _NOT_IN_FORM for value in self.query.getlist(name)],
            "tabs": [
                {
                    "label": label,
                    "link": self.link(state=word),
                    "current": word == chosen,
                    "count": snapshot.parts.get(f"n{word}", ""),
                }
                for word, label in TABS.items()
            ],
            "columns": [self._column(ordering, label) for ordering, label in COLUMNS.items()],
            "selects": [
                (name, value, _options({*values, value} - {"", me if name == "owner" else ""}, value))
                for name, values in choices.items()
                for value in [self.query.get(name, "")]
            ],
            "chips": [
                (label, _MIDNIGHT.sub("", value), self.link(**{name: ""}))
                for name, label in _CHIPS.items()
                if (value := self.query.get(name))
            ],
            "actions": JOB_ACTIONS.values(),
        }

    def _column(self, ordering: str, label: str) -> dict[str, str]:
        current, field = self.query.get("ordering") or JobFilter.ORDERINGS[0], ordering.removeprefix("-")
        if not field:
            return {"label": label}
        if current.removeprefix("-") != field:
            return {"label": label, "link": self.link(ordering=ordering)}
        descending = current.startswith("-")
        return {
            "label": label,
            "link": self.link(ordering=field if descending else f"-{field}"),
            "sort": "descending" if descending else "ascending",
        }


def _options(values: set[str], chosen: str) -> SafeString:
    """A template takes long over hundreds of owners."""
    each = (
        f"<option{' selected' * (value == chosen)}>{html.escape(value)}</option>" for value in sorted(values)
    )
    return SafeString("".join(each))


def allowed(access: Access, job: Job) -> tuple[type[Action[Job]], ...]:
    return tuple(action for action in JOB_ACTIONS.values() if not action.why_not_allowed(access, job))


def offered(job: Job, actions: Iterable[type[Action[Job]]]) -> list[type[Action[Job]]]:
    return [action for action in actions if action.is_offered(job)]


Rendered = tuple[dict[str, SafeString], dict[str, str]]  # Rows, and places in line.


@remembered.until()
def _changed(subjects: frozenset[str], access: Access) -> Rendered:
    """Once for all the views that show any of them. Each takes only the rows that it already has."""
    among: dict[str, Collection[Any]] = {"uid": list(map(hints.uid_of, subjects)), "cluster": access.clusters}
    return _rendered(statements.named(statements.Select(Job, _FIELDS, among)), access)


def _rendered(jobs: list[Any], access: Access) -> Rendered:
    rows, places, found = {}, {}, standings(jobs, access)
    for job in jobs:
        row_id, standing = f"j{job.id}", found[job.uid]
        place = None if standing.is_hopeless or not standing.message else standing.place
        rows[row_id] = _row(
            job, access, standing.reason, standing.message, standing.start_in_words, bool(place)
        )
        if place:
            places[_place_id(row_id)] = _ordinal(place.position) or ""
    return rows, places


def _place_id(row_id: str) -> str:
    return f"p{row_id[1:]}"


_ordinal = lru_cache(maxsize=8192)(ordinal)


@lru_cache(maxsize=4096)
def _row(
    values: tuple[Any, ...], access: Access, reason: str, message: str, start: str, has_place: bool
) -> SafeString:
    job = Job(**dict(zip(_FIELDS, values, strict=True)))
    return element(
        "parts/job_row.html",
        job=job,
        standing={"message": message, "is_hopeless": reason in HOPELESS, "start_in_words": start},
        has_place=has_place,
        cluster_label=access.label(job.cluster_id),
        actions=[each for each in offered(job, allowed(access, job)) if each.in_rows],
    )
