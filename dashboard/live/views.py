"""Keeps each view that is open up to date. All of this runs in one thread.

The rows of the jobs that changed go at once. The rest, such as counts and which rows belong, follows as the
views take turns.
"""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from django.db import OperationalError
from django.http import Http404

from dashboard.live.viewers import BROKEN, NO_SUCH_PAGE
from dashboard.pages.live_page import LivePage, Snapshot
from jobs.browse import remembered
from jobs.models import Access

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.005

ViewKey = tuple[str, Access]
Shown = Snapshot | int  # Or the code to close with.


@dataclass(eq=False)
class View:
    """What all viewers with the same address and rights share."""

    key: ViewKey
    shown: Shown | None = None
    stale_since: float | None = 0


def update(views: Collection[View], topics: set[str], *, sweep: bool, has_time: bool) -> list[View]:
    """Returns those that have changed. With `sweep`, everything is doubted, as hints may be lost."""
    remembered.remember(None if sweep else topics)
    is_fresh = all(view.stale_since is None for view in views)  # Then the rows go in a round of their own.
    now, urgent = time.monotonic(), []
    for view in views:
        shown = view.shown if isinstance(view.shown, Snapshot) else None
        if shown and not shown.subjects.isdisjoint(topics):
            urgent.append((view, shown))
        if view.stale_since is None and (sweep or (shown and not shown.topics.isdisjoint(topics))):
            view.stale_since = now
    stale = sorted(
        (view for view in views if view.stale_since is not None), key=lambda view: view.stale_since or 0
    )
    subjects = frozenset().union(*(shown.subjects & topics for _, shown in urgent))
    changed = [view for view, shown in urgent if _render(view, shown, subjects)]
    deadline = time.monotonic() + _TURN_SECONDS
    for view in stale if has_time and not (changed and is_fresh) else ():
        if _render(view):
            changed.append(view)
        if time.monotonic() > deadline:
            break
    return changed


def _render(view: View, earlier: Snapshot | None = None, subjects: frozenset[str] = frozenset()) -> bool:
    before = view.shown
    try:
        page = LivePage.at(*view.key)
        if not (shown := earlier and page.patched(earlier, subjects)):
            view.stale_since, shown = None, page.snapshot()
        view.shown = shown
    except Http404:
        view.stale_since, view.shown = None, NO_SUCH_PAGE
    except OperationalError:
        raise  # Every other view would wait as long to learn the same.
    except Exception:
        log.exception("Could not render %r", view.key[0])
        view.stale_since, view.shown = None, BROKEN
    return not (
        isinstance(before, Snapshot) and isinstance(view.shown, Snapshot) and before.looks_like(view.shown)
    )
