"""Reading a list of any length for a client of any speed.

An open cursor would keep the database from tidying up for as long as the download takes. Paging would sort
the list again for each page, and repeat or miss a row that moves meanwhile. So the ids are read once, in
order, into a file, and the rows follow a batch at a time.
"""

from array import array
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any

from django.db.models import QuerySet

BATCH = 500
_ID = "q"


def batches(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """The rows that match at the start, each as it is when its turn comes."""
    with SpooledTemporaryFile(max_size=256 * 1024) as spool:
        matching = rows.prefetch_related(None).values_list("id", flat=True).iterator()
        while ids := array(_ID, islice(matching, BATCH)):
            spool.write(ids)
        spool.seek(0)
        while ids := array(_ID, spool.read(BATCH * ids.itemsize)):
            found = rows.model.objects.in_bulk(ids)
            if batch := [found[each] for each in ids if each in found]:  # Some may have been pruned.
                yield batch
