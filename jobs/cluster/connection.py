"""The clusters that this process can reach."""

from dataclasses import replace

from jobs.cluster.client import Client
from jobs.cluster.discovery import Catalogue, discover
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import Resource
from jobs.kinds.facts import ApiKind


class Connection:
    """A client, and what its cluster served when last asked."""

    def __init__(self, client: Client, groups: set[str]) -> None:
        self.client = client
        self._groups = groups
        self._catalogue = Catalogue()

    def rediscover(self) -> Catalogue:
        self._catalogue = discover(self.client, self._groups)
        return self._catalogue

    def known(self, kind: ApiKind) -> Resource | None:
        """As of the last discovery."""
        return self._catalogue.find(kind)

    def resource(self, kind: ApiKind, version: str = "") -> Resource | None:
        """None where the kind is not installed. It may have been a moment ago, so a miss asks again."""
        wanted = replace(kind, versions=(version,)) if version else kind
        return self._catalogue.find(wanted) or self.rediscover().find(wanted)


# By Cluster id.
connections: dict[int, Connection] = {}


def connection_to(cluster_id: int) -> Connection:
    if connection := connections.get(cluster_id):
        return connection
    raise ClusterError(503, "this process is not connected to the cluster")
