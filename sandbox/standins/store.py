"""The stand-ins' copy of the cluster. Writes pass through it, so that the next read sees them."""

from collections import defaultdict
from collections.abc import Callable

from jobs.cluster import Client, Resource
from jobs.formats.objects import Json, controller_of, mapping, reference_to, text
from jobs.kinds.facts import is_deleting

Key = tuple[str, str]  # Namespace and name.


def key_of(obj: Json) -> Key:
    return text(obj, "metadata", "namespace"), text(obj, "metadata", "name")


def name_of(obj: Json) -> str:
    return text(obj, "metadata", "name")


def owned_by(owner: Json) -> Json:
    """The metadata of an object that `owner` controls."""
    return {"ownerReferences": [reference_to(owner) | {"blockOwnerDeletion": True}]}


class Store:
    """Copy an object before changing it. An update made from a stale copy fails with a conflict."""

    def __init__(self, client: Client, on_change: Callable[[Resource, Json], None]) -> None:
        self._client = client
        self._on_change = on_change
        self._objects: dict[Resource, dict[Key, Json]] = {}
        self._kinds: dict[tuple[str, str], Resource] = {}
        self._by_owner: defaultdict[tuple[Resource, str], dict[Key, Json]] = defaultdict(dict)

    def track(self, resource: Resource) -> None:
        self._objects.setdefault(resource, {})
        self._kinds[resource.api_version, resource.kind] = resource

    def get(self, resource: Resource, name: str, namespace: str = "") -> Json:
        """Empty if there is none."""
        return self._objects[resource].get((namespace, name), {})

    def all(self, resource: Resource) -> list[Json]:
        return list(self._objects[resource].values())

    def owned(self, resource: Resource, owner: Json) -> list[Json]:
        return list(self._by_owner.get((resource, text(owner, "metadata", "uid")), {}).values())

    def create(self, obj: Json) -> Json:
        return self._write("POST", obj, key_of(obj)[0])

    def update(self, obj: Json, **fields: Json) -> Json:
        changed = obj | fields
        return obj if changed == obj else self._write("PUT", changed, *key_of(obj))

    def update_status(self, obj: Json, status: Json) -> Json:
        if status == mapping(obj, "status"):
            return obj
        return self._write("PUT", obj | {"status": status}, *key_of(obj), "status")

    def delete(self, obj: Json, *, grace_seconds: int | None = None) -> None:
        if grace_seconds is not None or not is_deleting(obj):
            resource = self._kinds[obj["apiVersion"], obj["kind"]]
            self._client.delete(resource, *key_of(obj), obj["metadata"]["uid"], grace_seconds=grace_seconds)

    def absorb(self, resource: Resource, obj: Json, *, deleted: bool = False) -> None:
        key = key_of(obj)
        if known := self._objects[resource].get(key):
            # The watch lags behind our own writes. On the sandbox's etcd, versions are counters.
            lead = int(obj["metadata"]["resourceVersion"]) - int(known["metadata"]["resourceVersion"])
            if lead < 0 or (lead == 0 and not deleted):
                return
            self._forget(resource, known)
        if not deleted:
            self._objects[resource][key] = obj
            if owner := controller_of(obj):
                self._by_owner[resource, owner.uid][key] = obj
        self._on_change(resource, obj)

    def _forget(self, resource: Resource, obj: Json) -> None:
        del self._objects[resource][key_of(obj)]
        if owner := controller_of(obj):
            siblings = self._by_owner[resource, owner.uid]
            del siblings[key_of(obj)]
            if not siblings:
                del self._by_owner[resource, owner.uid]

    def _write(self, method: str, obj: Json, *path: str) -> Json:
        resource = self._kinds[obj["apiVersion"], obj["kind"]]
        written = self._client.request(method, resource.path(*path), body=obj)
        self.absorb(resource, written)
        return written
