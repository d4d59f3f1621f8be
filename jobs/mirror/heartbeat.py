"""Notes when the mirror was last in step with a cluster, and so the times when it was not."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from jobs import hints
from jobs.kinds.pods import POD
from jobs.models import Absence, Cluster, KindStatus, Lease, SyncState

_ASLEEP = timedelta(seconds=30)  # Longer than any pause between two looks.


class Heartbeat:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._in_step = False

    def skip(self) -> None:
        self._in_step = False

    def beat(self, heard: dict[str, float]) -> None:
        cluster, now = Cluster.objects.filter(id=self._cluster_id), timezone.now()
        # One kind may fail for good, as when its webhook is dead. Pods stand for the cluster as a whole.
        behind = Q(state=SyncState.LOADING) | Q(source=POD.key, state=SyncState.FAILING)
        if KindStatus.objects.filter(behind, cluster=self._cluster_id).exists():
            cluster.update(heard=heard)
            return
        with transaction.atomic():
            Lease.fence()
            last = cluster.values_list("seen_at", flat=True).get()
            if last and (was_away := not self._in_step or now - last > _ASLEEP):
                Absence.objects.create(cluster_id=self._cluster_id, since=last, until=now)
            cluster.update(seen_at=now, heard=heard)
        self._in_step = True
        if last and was_away:
            hints.announce([hints.CLUSTER])
