"""The status page: each cluster, how the mirror of each kind is doing, and which processes run."""

from datetime import UTC, datetime

from django.db.models.functions import Now

from dashboard.pages.live_page import LivePage, Snapshot, element
from jobs.models import Cluster, KindStatus, Lease, Process, SyncState


class ClusterPage(LivePage):
    template = "cluster.html"
    sources = ()

    def topics(self) -> set[str]:
        return set()

    def fill(self, snapshot: Snapshot) -> None:
        visible = Cluster.objects.filter(id__in=[] if self.access.sees_nothing else self.access.clusters)
        snapshot.rows = {
            f"c{cluster.id}": element("parts/cluster_status.html", cluster=cluster, kinds=_kinds(cluster))
            for cluster in visible.order_by("name").prefetch_related("kinds")
        }
        alive = Process.objects.filter(seen_at__gt=Now() - Lease.LASTS).order_by("command", "started_at")
        snapshot.parts["processes"] = element(
            "parts/processes.html",
            processes=alive if self.access.superuser else (),
            leader=Lease.objects.values_list("holder", flat=True).first(),
        )


def _kinds(cluster: Cluster) -> list[tuple[KindStatus, datetime | None]]:
    in_order = sorted(
        cluster.kinds.all(), key=lambda kind: (kind.state == SyncState.MISSING, kind.group, kind.kind)
    )
    heard = {key: datetime.fromtimestamp(at, UTC) for key, at in cluster.heard.items() if at}
    return [(kind, heard.get(kind.source)) for kind in in_order]
