"""Keeps each view that is open up to date. All of this runs in one thread.

The rows of the jobs that changed go at once, and so does a list that has gained or lost a job. The rest, such
as counts, follows as the views take turns.
"""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from django.db import OperationalError
from django.http import Http404

from dashboard.live.viewers import BROKEN, NO_SUCH_PAGE
from dashboard.pages.live_page import LivePage, Snapshot
from jobs import hints
from jobs.browse import remembered, windows
from jobs.models import Access

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.005
_MOST_CHECKED = 500  # With more at once, every view has to be rendered anyway.

ViewKey = tuple[str, Access]
Shown = Snapshot | int  # Or the code to close with.


@dataclass(eq=False)
class View:
    """What all viewers with the same address and rights share."""

    key: ViewKey
    shown: Shown | None = None
    stale_since: float | None = 0
    has_other_jobs: bool = False  # Than it shows, which cannot wait for its turn.

    def renew(self, shown: Shown) -> None:
        self.shown, self.stale_since, self.has_other_jobs = shown, None, False


class Comings:
    """Notices that a job has come onto a page of a list, or gone from it."""

    def __init__(self) -> None:
        self._unchecked: set[str] = set()
        self._next_check = 0.0

    def check(self, views: Collection[View], topics: set[str]) -> None:
        self._unchecked.update(filter(hints.is_of_job, topics))
        if not self._unchecked or (began := time.monotonic()) < self._next_check:
            return
        changed, self._unchecked = self._unchecked, set()
        if len(changed) > _MOST_CHECKED:
            return
        lists = [
            (view, view.shown, window)
            for view in views
            if isinstance(view.shown, Snapshot) and (window := view.shown.window())
        ]
        found = windows.holding([window for *_, window in lists], list(map(hints.uid_of, changed)))
        for (view, shown, _), uids in zip(lists, found, strict=True):
            view.has_other_jobs |= set(map(hints.job, uids)) != shown.subjects & changed
        self._next_check = began + min((time.monotonic() - began) * 20, 0.15)


def update(
    views: Collection[View], topics: set[str], comings: Comings, *, sweep: bool, has_time: bool
) -> list[View]:
    """Returns those that have changed. With `sweep`, everything is doubted, as hints may be lost."""
    remembered.remember(None if sweep else topics)
    is_fresh = all(view.stale_since is None for view in views)  # Then the rows go in a round of their own.
    now, snapshots = (
        time.monotonic(),
        [(view, view.shown) for view in views if isinstance(view.shown, Snapshot)],
    )
    touched = {view for view, shown in snapshots if not shown.topics.isdisjoint(topics)}
    for view in views:
        if view.stale_since is None and (sweep or view in touched):
            view.stale_since = now
    comings.check(views, topics)
    whole = _for_a_turn([view for view in views if view.has_other_jobs])
    urgent = [
        (view, shown)
        for view, shown in snapshots
        if view not in whole and not shown.subjects.isdisjoint(topics)
    ]
    subjects = frozenset().union(*(shown.subjects & topics for _, shown in urgent))
    changed = [view for view, shown in urgent if _render(view, shown, subjects)]
    if has_time and not whole and not (changed and is_fresh):
        whole = _for_a_turn([view for view in views if view.stale_since is not None])
    return [*changed, *(view for view, is_changed in whole.items() if is_changed)]


def _for_a_turn(views: list[View]) -> dict[View, bool]:
    """Renders some of them, the stalest first, and says whether each has changed."""
    deadline, rendered = time.monotonic() + _TURN_SECONDS, {}
    for view in sorted(views, key=lambda view: view.stale_since or 0):
        rendered[view] = _render(view)
        if time.monotonic() > deadline:
            break
    return rendered


def _render(view: View, earlier: Snapshot | None = None, subjects: frozenset[str] = frozenset()) -> bool:
    before = view.shown
    try:
        page = LivePage.at(*view.key)
        if patched := earlier and page.patched(earlier, subjects):
            view.shown = patched
        else:
            view.renew(whole := page.snapshot())
            whole.window()  # Now, while no change is waiting for it.
    except Http404:
        view.renew(NO_SUCH_PAGE)
    except OperationalError:
        raise  # Every other view would wait as long to learn the same.
    except Exception:
        log.exception("Could not render %r", view.key[0])
        view.renew(BROKEN)
    return not (
        isinstance(before, Snapshot) and isinstance(view.shown, Snapshot) and before.looks_like(view.shown)
    )
