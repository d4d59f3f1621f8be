"""A CSV download that is made as fast as it is taken."""

import codecs
import threading
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import chain, islice

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header

from jobs import database
from jobs.browse.export_cells import cell

ROWS_AT_ONCE = 500

_turn = threading.Lock()  # However many exports run, the pages share the interpreter with only one.


def csv_response(
    filename: str, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> StreamingHttpResponse:
    """`rows` may be lazy and may query. Give numbers and times as such: a string always stays text."""
    response = _Streamed(_chunks(chain([header], rows)), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    add_never_cache_headers(response)
    return response


def _chunks(rows: Iterator[Iterable[object]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # Without it Excel assumes a legacy code page.
    while True:
        with _turn:
            lines = [",".join(map(cell, row)) + "\r\n" for row in islice(rows, ROWS_AT_ONCE)]
        database.release()  # The client may be slow to take these.
        if not lines:
            return
        yield "".join(lines).encode(errors="replace")


class _Streamed(StreamingHttpResponse):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own would read a synchronous iterator to its end before sending any of it."""
        chunks = iter(self)
        while chunk := await sync_to_async(lambda: next(chunks, b""))():
            yield chunk
