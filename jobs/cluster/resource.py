from dataclasses import dataclass, field
from urllib.parse import quote


@dataclass(frozen=True, slots=True)
class Resource:
    """One collection of the Kubernetes API, at one version."""

    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool = field(default=True, compare=False, kw_only=True)  # As discovery says.
    fields: str = ""  # A field selector for its lists and watches.

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        root = f"/apis/{self.api_version}" if self.group else f"/api/{self.version}"
        scope = ["namespaces", namespace] if namespace else []
        steps = [*scope, self.plural, name, subresource]
        return "/".join([root, *(quote(step, safe="") for step in steps if step)])


PODS = Resource("", "v1", "pods", "Pod")
WARNINGS = Resource("", "v1", "events", "Event", "type=Warning")
CRDS = Resource("apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition")
NAMESPACES = Resource("", "v1", "namespaces", "Namespace")
