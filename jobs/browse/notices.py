"""Why a list may not be the whole truth: still loading, not installed, forbidden or stale."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from jobs.models import Access, Cluster, KindStatus, SyncState


@dataclass
class ClusterNotices:
    label: str
    unreachable: str = ""
    stale_since: datetime | None = None
    loading: bool = False
    not_installed: bool = False  # None of the kinds is.
    forbidden: list[str] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    cause: str = ""  # Of the first that is failing.


@dataclass
class Notices:
    no_access: bool = False
    clusters: list[ClusterNotices] = field(default_factory=list)

    @property
    def loading(self) -> bool:
        return any(each.loading for each in self.clusters)

    @property
    def forbidden(self) -> bool:
        return any(each.forbidden for each in self.clusters)

    @property
    def not_installed(self) -> bool:
        return {each.not_installed for each in self.clusters} == {True}

    @property
    def all_stale(self) -> bool:
        return all(each.unreachable or each.failing for each in self.clusters)


def notices(access: Access, sources: Collection[str]) -> Notices:
    if access.sees_nothing:
        return Notices(no_access=True)
    clusters = (
        Cluster.objects.filter(id__in=access.clusters).only("trouble", "trouble_since").order_by("name")
    )
    statuses = list(
        KindStatus.objects.filter(cluster__in=access.clusters, source__in=sources).order_by("source")
    )
    return Notices(
        clusters=[
            ClusterNotices(access.label(each.id), each.trouble, each.trouble_since)
            if each.trouble
            else _of_kinds(
                access.label(each.id), [status for status in statuses if status.cluster_id == each.id]
            )
            for each in clusters
        ]
    )


def _of_kinds(label: str, found: list[KindStatus]) -> ClusterNotices:
    def kinds(state: SyncState) -> list[str]:
        return list(dict.fromkeys(each.kind for each in found if each.state == state))

    return ClusterNotices(
        label,
        loading=bool(kinds(SyncState.LOADING)),
        not_installed={each.state for each in found} == {SyncState.MISSING},
        forbidden=kinds(SyncState.FORBIDDEN),
        failing=kinds(SyncState.FAILING),
        cause=next((each.message[:200].rstrip(".") for each in found if each.state == SyncState.FAILING), ""),
    )
