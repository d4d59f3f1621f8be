"""Asking a cluster what our own credentials may do."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial

from jobs.cluster.client import Client
from jobs.cluster.resource import Resource
from jobs.formats.objects import dig

REVIEWS = Resource("authorization.k8s.io", "v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview")
_AT_ONCE = 8


@dataclass(frozen=True)
class Permission:
    """The fields are those of a review's `resourceAttributes`."""

    verb: str
    group: str
    resource: str
    subresource: str = ""
    name: str = ""
    namespace: str = ""  # Empty for all.

    @property
    def target(self) -> str:
        """Such as `crons.apps.kubedl.io/status in speech`."""
        resource = "/".join(filter(None, (f"{self.resource}.{self.group}".rstrip("."), self.subresource)))
        return " ".join(filter(None, (resource, self.name, self.namespace and f"in {self.namespace}")))


def denied(client: Client, rights: Sequence[Permission]) -> set[Permission]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = pool.map(partial(_allows, client), rights)
        return {right for right, allowed in zip(rights, answers, strict=True) if not allowed}


def _allows(client: Client, right: Permission) -> bool:
    spec = {"resourceAttributes": asdict(right)}
    review = {"apiVersion": REVIEWS.api_version, "kind": REVIEWS.kind, "spec": spec}
    return dig(client.create(REVIEWS, review).object, "status", "allowed") is True
