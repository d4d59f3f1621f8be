"""Which kinds a cluster serves, and which cluster it is."""

from dataclasses import dataclass, field

from jobs.cluster.client import Client
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import NAMESPACES, PODS, WARNINGS, Resource
from jobs.formats.objects import Json, mappings, text
from jobs.kinds.facts import ApiKind

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"


@dataclass
class Catalogue:
    resources: list[Resource] = field(default_factory=lambda: [PODS, WARNINGS])
    unknown_groups: set[str] = field(default_factory=set)  # They did not answer, which is not "uninstalled".

    def find(self, kind: ApiKind) -> Resource | None:
        """At the best version served. One group can serve each kind at a different one."""
        served = {r.version: r for r in self.resources if (r.group, r.kind) == (kind.group, kind.kind)}
        return next((served[version] for version in kind.versions if version in served), None)


def discover(client: Client, groups: set[str]) -> Catalogue:
    reply = client.request("GET", "/apis", headers={"Accept": _AGGREGATED})
    catalogue = Catalogue()
    if reply.get("kind") == "APIGroupDiscoveryList":
        for group in mappings(reply, "items"):
            if (name := text(group, "metadata", "name")) in groups:
                _add_aggregated(catalogue, name, group)
    elif reply.get("kind") == "APIGroupList":
        for group in mappings(reply, "groups"):
            if (name := text(group, "name")) in groups:
                _add_by_version(catalogue, name, group, client)
    else:
        raise ClusterError(502, f"{client.url} does not answer as a Kubernetes API server")
    return catalogue


def _add_aggregated(catalogue: Catalogue, name: str, group: Json) -> None:
    for version in mappings(group, "versions"):
        if version.get("freshness") == "Stale":
            catalogue.unknown_groups.add(name)
        catalogue.resources += [
            Resource(
                name,
                version["version"],
                item["resource"],
                text(item, "responseKind", "kind"),
                namespaced=item.get("scope") != "Cluster",
            )
            for item in mappings(version, "resources")
        ]


def _add_by_version(catalogue: Catalogue, name: str, group: Json, client: Client) -> None:
    """Servers before 1.30 need a request for each version."""
    for version in mappings(group, "versions"):
        try:
            listing = client.request("GET", f"/apis/{version['groupVersion']}")
        except ClusterError:
            catalogue.unknown_groups.add(name)
            continue
        catalogue.resources += [
            Resource(
                name,
                version["version"],
                item["name"],
                item["kind"],
                namespaced=item.get("namespaced") is not False,
            )
            for item in mappings(listing, "resources")
            if "/" not in item["name"]
        ]


def identify(client: Client) -> str:
    """The UID of `kube-system`, or "" where we may not read it."""
    try:
        namespace = client.request("GET", NAMESPACES.path(name="kube-system"), read_seconds=5)
        return text(namespace, "metadata", "uid")
    except ClusterError as error:
        if error.status == 403:
            return ""
        raise
