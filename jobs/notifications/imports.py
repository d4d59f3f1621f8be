"""Tells what a first import found from what has happened since."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef

from jobs.models import KindStatus, SyncState
from jobs.models.base import Mirrored
from jobs.notifications.models import FirstImport

_AFTERMATH = timedelta(seconds=10)  # Jobs are judged again as the other kinds come in.

_uncovered = KindStatus.objects.filter(
    ~Exists(FirstImport.objects.filter(cluster=OuterRef("cluster"), source=OuterRef("source")))
)


def note_finished() -> None:
    # A kind that is not installed has no past, so all of its jobs will be news.
    FirstImport.objects.bulk_create(
        [
            FirstImport(cluster_id=status.cluster_id, source=status.source, ended_at=status.since)
            for status in _uncovered.filter(state__in=(SyncState.SYNCED, SyncState.MISSING))
        ],
        ignore_conflicts=True,
    )


class Imports:
    def __init__(self) -> None:
        self._ends = {(each.cluster_id, each.source): each.ended_at for each in FirstImport.objects.all()}
        self._loading = set(_uncovered.filter(state=SyncState.LOADING).values_list("cluster", flat=True))

    def is_news(self, row: Mirrored, at: datetime) -> bool:
        end = self._ends.get((row.cluster_id, row.source))
        return end is not None and at > end

    def under_way(self, cluster_id: int, now: datetime) -> bool:
        ends = [end for (cluster, _), end in self._ends.items() if cluster == cluster_id]
        return cluster_id in self._loading or not ends or now < max(ends) + _AFTERMATH
