"""A page made of elements that can each be sent again when they change."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import resolve
from django.utils.cache import add_never_cache_headers
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views import View

from jobs import hints
from jobs.browse import remembered
from jobs.browse.filters import SharedFilter
from jobs.browse.notices import Notices, notices
from jobs.browse.paging import Page
from jobs.database import Statement
from jobs.formats.problems import BadInput
from jobs.models import Access

_EMPTY_SPAN = re.compile(r'<span id="(\w+)"></span>')
_INDENT = re.compile(r"\n\s*")


def element(template: str, **context: Any) -> SafeString:
    """Without its indentation, which would be a third of each update."""
    return mark_safe(_INDENT.sub(" ", render_to_string(template, context).strip()))


@remembered.until(hints.CLUSTER)
def _notices(access: Access, sources: tuple[str, ...]) -> tuple[Notices, SafeString]:
    found = notices(access, sources)
    return found, element("parts/notices.html", notices=found)


@dataclass(eq=False)
class Snapshot:
    """HTML by element id. The `rows`, in order, are the children of `#rows`."""

    topics: frozenset[str]
    parts: dict[str, SafeString] = field(default_factory=dict)
    rows: dict[str, SafeString] = field(default_factory=dict)
    # Words for empty spans of the rows, by id. They change too often to send the row again each time.
    texts: dict[str, str] = field(default_factory=dict)
    subjects: frozenset[str] = frozenset()  # The topics of the jobs that it shows, which cannot wait.
    window: Callable[[], Statement | None] = lambda: None  # Of a list of jobs. Only the hub needs it built.
    context: dict[str, Any] = field(default_factory=dict)  # For the rest of the page, which does not change.
    refused: bool = False

    @cached_property
    def elements(self) -> dict[str, SafeString]:
        return self.parts | self.rows

    def looks_like(self, other: Snapshot) -> bool:
        return (self.parts, self.texts, [*self.rows.items()]) == (
            other.parts,
            other.texts,
            [*other.rows.items()],
        )

    def whole_rows(self) -> SafeString:
        def filled(span: re.Match[str]) -> str:
            return f'<span id="{span[1]}">{escape(self.texts.get(span[1], ""))}</span>'

        return mark_safe(_EMPTY_SPAN.sub(filled, "".join(self.rows.values())))


class LivePage(View, ABC):
    """`fill` sees rights and a query but no request, so that what it makes can be shared."""

    template: ClassVar[str]
    sources: ClassVar[tuple[str, ...]]  # The kinds that it shows.
    access: Access
    query: QueryDict
    is_requested = False  # Else it is made for sockets.

    @staticmethod
    def at(url: str, access: Access) -> LivePage:
        path, _, query = url.partition("?")
        match = resolve(path)
        page = getattr(match.func, "view_class", object)()
        if not isinstance(page, LivePage):
            raise Http404
        page.access, page.query, page.kwargs = access, QueryDict(query), match.kwargs
        return page

    @abstractmethod
    def topics(self) -> set[str]: ...

    @abstractmethod
    def fill(self, snapshot: Snapshot) -> None:
        """May raise Http404, or BadInput for a bad query."""

    def patched(self, earlier: Snapshot, subjects: frozenset[str]) -> Snapshot | None:
        """With only those jobs brought up to date, if the page has a way that is quicker than `fill`."""
        return None

    def surroundings(self, snapshot: Snapshot) -> dict[str, Any]:
        """Context that only a whole page needs."""
        return {}

    def snapshot(self) -> Snapshot:
        snapshot, error = Snapshot(frozenset({hints.CLUSTER, *self.topics()})), None
        usual, html = _notices(self.access, self.sources)
        self.notices = usual  # A page may narrow them to its own cluster.
        try:
            self.fill(snapshot)
        except BadInput as bad:
            snapshot.refused, error = True, bad
        if error or self.notices != usual:
            html = element("parts/notices.html", notices=self.notices, error=error)
        snapshot.parts["notices"] = html
        return snapshot

    def get(self, request: HttpRequest, **kwargs: str) -> HttpResponse:
        self.access, self.query, self.is_requested = Access.of(request.user).shared, request.GET, True
        with remembered.briefly():
            snapshot = self.snapshot()
        context = {"live": snapshot, "access": self.access, **snapshot.context, **self.surroundings(snapshot)}
        response = render(request, self.template, context, status=400 if snapshot.refused else 200)
        add_never_cache_headers(response)
        return response

    def link(self, **changes: str) -> str:
        """This query with some values changed, from the first page unless a cursor is given."""
        query = self.query.copy()
        for name, value in {"cursor": "", **changes}.items():
            query[name] = value
        for name in [name for name in query if not query[name]]:
            del query[name]
        return f"?{query.urlencode(safe='/,')}"

    def pager(self, page: Page, noun: str, filters: type[SharedFilter], add_at: str = "") -> SafeString:
        """Links to the neighbouring pages, or what an empty list means and where to add to it."""
        return element(
            "parts/pager.html",
            noun=noun,
            empty=noun and not page.rows,
            filtered=any(self.query.get(name) for name in [*filters.base_filters, "cursor"]),
            add_at=self.access.submits_somewhere and add_at,
            notices=self.notices,
            previous=page.previous and self.link(cursor=page.previous),
            next=page.next and self.link(cursor=page.next),
        )
