"""Why a list may not be the whole truth: still loading, not installed, forbidden or stale."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from jobs.models import Access, Cluster, KindStatus, SyncState


@dataclass
class Notices:
    no_access: bool = False
    unreachable: str = ""
    stale_since: datetime | None = None
    loading: bool = False
    not_installed: bool = False  # None of the kinds is.
    forbidden: list[str] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    cause: str = ""  # Of the first that is failing.


def notices(access: Access, sources: Collection[str]) -> Notices:
    if access.sees_nothing:
        return Notices(no_access=True)
    if down := Cluster.objects.filter(id__in=access.clusters).exclude(trouble="").first():
        return Notices(unreachable=down.trouble, stale_since=down.trouble_since)
    statuses = KindStatus.objects.filter(cluster__in=access.clusters, source__in=sources).order_by("source")
    found = list(statuses.values_list("source", "state", "message"))

    def kinds(state: SyncState) -> list[str]:
        return list(dict.fromkeys(source.partition(".")[0] for source, each, _ in found if each == state))

    return Notices(
        loading=bool(kinds(SyncState.LOADING)),
        not_installed={state for _, state, _ in found} == {SyncState.MISSING},
        forbidden=kinds(SyncState.FORBIDDEN),
        failing=kinds(SyncState.FAILING),
        cause=next(
            (message[:200].rstrip(".") for _, state, message in found if state == SyncState.FAILING), ""
        ),
    )
