"""Priority classes. Kubernetes' own are given to pods; a queueing system's only order its line."""

from dataclasses import dataclass

from jobs.formats.objects import Json, integer, text
from jobs.kinds.facts import ApiKind, Facts, identity

POD_PRIORITY_CLASS = ApiKind("scheduling.k8s.io", "PriorityClass", ("v1",))
HIGHEST_USER_PRIORITY = 1_000_000_000  # Kubernetes keeps what is above for its own pods.


@dataclass(frozen=True, kw_only=True)
class PriorityClassFacts(Facts):
    kind: str
    value: int
    description: str


def read_priority_class(obj: Json) -> PriorityClassFacts:
    return PriorityClassFacts(
        **identity(obj),
        kind=text(obj, "kind"),
        value=integer(obj, "value"),
        description=text(obj, "description"),
    )
