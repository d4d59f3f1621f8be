"""Keeps asking which cluster this is and what it serves, and has the watches follow."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from django.db import connection as database
from django.db import transaction
from django.utils import timezone

from jobs import hints
from jobs.cluster import Client, ClusterError
from jobs.cluster.connection import Connection, connections
from jobs.cluster.discovery import identify
from jobs.cluster.reflector import Timing
from jobs.database import release
from jobs.mirror.heartbeat import Heartbeat
from jobs.mirror.sources import GROUPS, KINDS
from jobs.mirror.watches import Watches
from jobs.models import Cluster, KindStatus, Lease, SyncState

log = logging.getLogger(__name__)


_adopting = threading.Lock()


@contextmanager
def mirroring(clients: Sequence[Client], simulated_platform: str = "") -> Iterator[None]:
    """Each cluster has threads of its own from the start, so one that hangs holds up no other."""
    siblings = dict.fromkeys((client.name for client in clients), "")

    def start(client: Client) -> None:
        try:
            running.enter_context(
                Mirror(
                    client, simulated=bool(simulated_platform), platform=simulated_platform, siblings=siblings
                )
            )
        finally:
            database.close()

    with ExitStack() as running:
        with ThreadPoolExecutor(len(clients)) as pool:
            list(pool.map(start, clients))
        yield


class Mirror:
    def __init__(
        self,
        client: Client,
        *,
        simulated: bool = False,
        platform: str = "",
        timing: Timing | None = None,
        rediscover_seconds: float = 5,
        siblings: dict[str, str] | None = None,
    ) -> None:
        """`siblings` is shared by the mirrors that run together, and has the identity of each by its name."""
        self._connection = Connection(client, GROUPS)
        self._siblings = {} if siblings is None else siblings
        self._simulated = simulated
        self._platform = platform
        self._timing = timing or Timing()
        self._rediscover_seconds = rediscover_seconds
        self._doubt = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mirror", daemon=True)
        self._trouble = ""

    def __enter__(self) -> Mirror:
        try:
            identity = self._identify()
        except ClusterError:
            identity = ""  # Pages work while the cluster is down, on what was last seen at its address.
        self._adopt(identity)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._doubt.set()
        self._thread.join(2)  # It may be waiting on a cluster that does not answer.
        self._release()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._doubt.clear()
            try:
                self._look()
            except Exception:
                log.exception("Looking at the cluster failed")
                database.close()
            release()
            self._stopping.wait(min(0.5, self._rediscover_seconds))
            self._doubt.wait(0 if self._trouble else self._rediscover_seconds)
        database.close()

    def _look(self) -> None:
        try:
            identity = self._identify()
            catalogue = self._connection.rediscover()
        except ClusterError as error:
            self._heartbeat.skip()
            return self._note_trouble(error.message)
        if self._stopping.is_set():
            return None
        if identity and identity != self._cluster.identity:
            self._release()
            self._adopt(identity)
        self._note_trouble("")
        self._watches.follow(catalogue, self._stopping)
        return self._heartbeat.beat(self._watches.heard)

    def _identify(self) -> str:
        client = self._connection.client
        identity = identify(client)
        with _adopting:
            for name, other in self._siblings.items():
                if identity and other == identity and name != client.name:
                    raise ClusterError(409, f"it is the same cluster as {name}, which is already mirrored")
            self._siblings[client.name] = identity
        return identity

    def _adopt(self, identity: str) -> None:
        """Makes this the configured cluster of its name, with every kind yet to load."""
        client, now = self._connection.client, timezone.now()
        with _adopting, transaction.atomic():
            Lease.fence()
            at_address = Cluster.objects.filter(url=client.url).order_by("-configured", "-id")
            if identity:
                known = (
                    Cluster.objects.filter(identity=identity).first()
                    or at_address.filter(identity=client.url).first()
                )
            else:
                known = at_address.first()
            cluster = known or Cluster(identity=client.url, platform=self._platform)
            cluster.identity = identity or cluster.identity
            cluster.name, cluster.url = client.name, client.url
            cluster.configured, cluster.simulated = True, self._simulated
            cluster.trouble, cluster.trouble_since = "", None
            cluster.save()
            Cluster.objects.exclude(id=cluster.id).exclude(
                name__in=self._siblings.keys() - {client.name}
            ).update(configured=False)
            cluster.kinds.all().delete()
            KindStatus.objects.bulk_create(
                KindStatus(cluster=cluster, source=key, state=SyncState.LOADING, since=now) for key in KINDS
            )
        self._cluster, self._trouble = cluster, ""
        self._heartbeat = Heartbeat(cluster.id)
        connections[cluster.id] = self._connection
        self._watches = Watches(cluster, self._connection, self._timing, self._doubt)
        hints.announce([hints.CLUSTER])

    def _release(self) -> None:
        self._watches.stop()
        connections.pop(self._cluster.id, None)

    def _note_trouble(self, trouble: str) -> None:
        if bool(trouble) == bool(self._trouble) or self._stopping.is_set():
            return
        name = self._cluster.name
        log.warning("%s", f"Cannot reach {name}: {trouble}" if trouble else f"{name} answers again.")
        since = timezone.now() if trouble else None
        with transaction.atomic():
            Lease.fence()
            Cluster.objects.filter(id=self._cluster.id).update(trouble=trouble, trouble_since=since)
        self._trouble = trouble
        hints.announce([hints.CLUSTER])
