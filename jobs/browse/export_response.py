"""Rows as a CSV download."""

import codecs
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from jobs import database
from jobs.browse.downloads import Chunks, Download, while_allowed
from jobs.browse.export_cells import cell

ROWS_AT_ONCE = 500

_turn = threading.Lock()  # However many exports run, the pages share the interpreter with only one.


def csv_response(
    filename: str,
    header: Iterable[str],
    rows: Iterable[Iterable[object]],
    is_allowed: Callable[[], bool] = lambda: True,
) -> Download:
    """`rows` may be lazy and may query. Give numbers and times as such: a string always stays text."""
    return Download(while_allowed(_chunks(chain([header], rows)), is_allowed), filename, "text/csv")


def _chunks(rows: Iterator[Iterable[object]]) -> Chunks:
    yield codecs.BOM_UTF8  # Without it Excel assumes a legacy code page.
    while True:
        with _turn:
            lines = [",".join(map(cell, row)) + "\r\n" for row in islice(rows, ROWS_AT_ONCE)]
        database.release()  # The client may be slow to take these.
        if not lines:
            return
        yield "".join(lines).encode(errors="replace")
