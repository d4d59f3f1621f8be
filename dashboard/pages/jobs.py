"""The list of jobs: where is my job?"""

import html
import re
from dataclasses import replace
from functools import cache
from typing import Any

from django.http import QueryDict
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.pages import job_rows
from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot
from jobs import hints
from jobs.actions import JOB_ACTIONS
from jobs.browse import counts, windows
from jobs.browse.filters import STATE_WORDS, JobFilter
from jobs.browse.paging import Page, page_of
from jobs.kinds.facts import State
from jobs.kinds.pods import POD
from jobs.kinds.registry import JOB_KINDS
from jobs.models import Job
from jobs.queues import kueue, yunikorn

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


class JobsPage(ByCluster):
    template = "jobs.html"
    sources = (*JOB_KINDS, POD.key, kueue.WORKLOAD.key, yunikorn.APPLICATION.key)

    def topics(self) -> set[str]:
        return {hints.JOBS, hints.LINES, hints.QUEUES}

    def fill(self, snapshot: Snapshot) -> None:
        jobs = JobFilter.narrow(Job.objects.visible_to(self.access), self.query)
        page = page_of(jobs.values_list(*job_rows.FIELDS, named=True), self.query, JobFilter.ORDERINGS)
        snapshot.rows, snapshot.texts = job_rows.rendered(page.rows, self.access)
        snapshot.subjects = frozenset(hints.job(row.uid) for row in page.rows)
        snapshot.window = cache(lambda: windows.of(page.spanning(jobs)))
        snapshot.parts |= self._counts(page)
        snapshot.parts["pager"] = self.pager(page, "jobs", JobFilter, reverse("new-job"))

    def patched(self, earlier: Snapshot, subjects: frozenset[str]) -> Snapshot:
        rows, places = job_rows.changed(subjects, self.access)
        shown = rows.keys() & earlier.rows.keys()
        theirs = {job_rows.place_id(row_id) for row_id in shown}
        return replace(
            earlier,
            rows=earlier.rows | {row_id: rows[row_id] for row_id in shown},
            texts={id_: words for id_, words in earlier.texts.items() if id_ not in theirs}
            | {id_: places[id_] for id_ in theirs & places.keys()},
        )

    def surroundings(self, snapshot: Snapshot) -> dict[str, Any]:
        chosen = ",".join(self.query.getlist("state")).lower()
        is_listing_alone = self.request.headers.get("HX-Target") == "listing"  # The rest is thrown away.
        choices = {} if is_listing_alone else counts.choices(self.access.everywhere)
        me = self.request.user.get_username()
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

    def _counts(self, page: Page) -> dict[str, SafeString]:
        """The rows never wait for counts that take long: the page's socket brings those."""
        groups = [STATE_WORDS.get(word, list(State)) for word in TABS]
        totals = counts.in_states(self.access, self.query, page, groups, if_quick=self.is_requested)
        words = [f"{total:,}" for total in totals] if totals else ["…"] * len(TABS)
        # On the way to another tab, order or page, those that the browser has are still right.
        kept = " hx-preserve" if not totals and self._has_filters_of_last_page() else ""
        return {
            f"n{tab}": format_html('<span id="n{}" class="count"{}>{}</span>', tab, kept, each)
            for tab, each in zip(TABS, words, strict=True)
        }

    def _has_filters_of_last_page(self) -> bool:
        last = QueryDict(self.request.headers.get("HX-Current-URL", "").partition("?")[2])
        return counts.filters_of(last) == counts.filters_of(self.query)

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
