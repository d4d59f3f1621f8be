"""The priority classes and queues that a cluster offers now. It would accept any name, and wait for ever."""

from collections.abc import Iterable

from jobs.cluster import ClusterError
from jobs.cluster.connection import Connection
from jobs.formats.objects import Json, text
from jobs.kinds.facts import ApiKind
from jobs.kinds.priorities import POD_PRIORITY_CLASS, read_priority_class
from jobs.kinds.runtimes import RuntimeName, read_runtime
from jobs.models import Access
from jobs.queues import kueue


def priority_classes(connection: Connection, kind: ApiKind) -> dict[str, int]:
    return {each.name: each.value for each in map(read_priority_class, _objects(connection, kind))}


def default_priority(connection: Connection) -> int:
    """What a pod gets if it names no class."""
    classes = _objects(connection, POD_PRIORITY_CLASS)
    return min((read_priority_class(each).value for each in classes if each.get("globalDefault")), default=0)


def queues(connection: Connection, namespace: str) -> list[str] | None:
    """None where Runyard may not read them."""
    try:
        return [
            text(queue, "metadata", "name") for queue in _objects(connection, kueue.LOCAL_QUEUE, namespace)
        ]
    except ClusterError as error:
        if error.status == 403:
            return None
        raise


def runtimes(connection: Connection, like: RuntimeName) -> dict[str, Json]:
    return {
        each.name: each.spec for each in map(read_runtime, _objects(connection, like.kind, like.namespace))
    }


def not_offered(what: str, name: str, offered: Iterable[str]) -> str:
    names = ", ".join(sorted(offered))
    return f"There is no {what} “{name}”. " + (f"Choose one of: {names}." if names else "None is set up.")


def too_high(priority: int, access: Access, namespace: str) -> str:
    highest = access.highest_priority(namespace)
    return (
        f"Priority {priority:,} is above your limit of {highest:,} in {namespace}."
        if priority > highest
        else ""
    )


def _objects(connection: Connection, kind: ApiKind, namespace: str = "") -> list[Json]:
    resource = connection.resource(kind)
    return connection.client.objects(resource, namespace) if resource else []
