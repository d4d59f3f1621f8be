"""Which cluster this is, and how the mirror of each kind is doing."""

from dashboard.pages.live_page import LivePage, Snapshot, element
from jobs.models import KindStatus, SyncState


class ClusterPage(LivePage):
    template = "cluster.html"
    sources = ()

    def topics(self) -> set[str]:
        return set()

    def fill(self, snapshot: Snapshot) -> None:
        kinds = KindStatus.objects.filter(
            cluster__in=[] if self.access.sees_nothing else self.access.clusters
        )
        in_order = sorted(kinds, key=lambda kind: (kind.state == SyncState.MISSING, kind.group, kind.kind))
        snapshot.rows = {f"k{kind.id}": element("parts/kind_row.html", kind=kind) for kind in in_order}
