"""Whole logs as text, or the lines in them that hold some words, streamed in constant memory."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db import connection
from rest_framework.request import Request
from rest_framework.views import APIView

from dashboard.api.authentication import user_now
from dashboard.logs import pace
from dashboard.logs.choice import Choice
from dashboard.pages.job import visible_job
from jobs.browse.downloads import Chunks, Download, while_allowed
from jobs.browse.logs import present_pods, reader_of
from jobs.cluster import ClusterError
from jobs.cluster.logs import Source
from jobs.formats.terminal import Lines, plain
from jobs.models import Access, Job


class LogDownload(APIView):
    """An APIView, so that it takes a token as well as a sign-in."""

    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Only refusals are JSON.

    def get(self, request: Request, uid: str) -> Download:
        job, choice = visible_job(Access.of(request.user), uid), Choice.of(request.query_params)
        sources = [choice.source(pod) for pod in present_pods(job, choice.pod)]
        search = request.query_params.get("search", "")
        connection.close()  # Django would keep it until the last byte is sent.
        chunks = _one(sources[0], search) if len(sources) == 1 else _each(sources, search)
        name = "-".join(
            filter(None, [choice.pod or job.name, choice.container, "previous" * choice.previous])
        )

        def is_allowed() -> bool:
            return Job.objects.visible_to(Access.of(user_now(request))).filter(id=job.id).exists()

        return Download(while_allowed(chunks, is_allowed), f"{name}.log", "text/plain", attachment=not search)


def _one(source: Source, search: str) -> Chunks:
    chunks = reader_of(source).so_far()
    yield from _matching(chunks, search.lower()) if search else chunks


def _each(sources: list[Source], search: str) -> Chunks:
    for source in sources:
        yield f"==> {source.pod} <==\n".encode()
        try:
            yield from _one(source, search)
        except ClusterError as error:
            yield f"[Cannot read the log: {error.message}]\n".encode()
        yield b"\n"


def _matching(chunks: Iterator[bytes], search: str) -> Iterator[bytes]:
    lines = Lines()
    for chunk in chain(chunks, [b"\n"]):
        pace.wait_for(chunk)
        texts = (plain(text) for _, text in lines.feed(chunk))
        yield "".join(f"{text}\n" for text in texts if search in text.lower()).encode()
