"""Which nodes a strategy means. Each platform labels them in its own way."""

from pydantic import Field

from jobs.formats.objects import Json, dig, mapping, mappings, put
from jobs.formats.typed import Typed, validated
from jobs.limits.policy import Strategy

_TERMS = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")


class Pool(Typed):
    node_selector: dict[str, str] = {}
    tolerate: list[str] = Field(default=[], description="Keys of NoSchedule taints.")
    queue: str = Field(default="", description="The LocalQueue that provides this capacity.")


class Nodes(Typed):
    spot: Pool | None = None
    flex_start: Pool | None = None
    gpu_label: str = Field(
        default="", description="The node label that names the GPU's model as GKE spells it."
    )

    @property
    def pools(self) -> dict[Strategy, Pool]:
        named = {Strategy.SPOT: self.spot, Strategy.FLEX_START: self.flex_start}
        return {strategy: pool for strategy, pool in named.items() if pool}

    @property
    def strategies(self) -> list[Strategy]:
        return [Strategy.STANDARD, *self.pools] if self.pools else []

    def place(self, spec: Json, strategy: Strategy) -> None:
        """Changes a pod spec. Doing so twice is the same as once."""
        self.unplace(spec)
        if strategy is Strategy.STANDARD:
            return self._avoid_pools(spec)
        pool = self.pools[strategy]
        if pool.node_selector:
            spec["nodeSelector"] = mapping(spec, "nodeSelector") | pool.node_selector
        for key in pool.tolerate:
            _add(spec, "tolerations", _toleration(key))
        return None

    def unplace(self, spec: Json) -> None:
        """Takes out what `place` puts in for any strategy."""
        for pool in self.pools.values():
            for key, value in pool.node_selector.items():
                if mapping(spec, "nodeSelector").get(key) == value:
                    del spec["nodeSelector"][key]
                for term in mappings(spec, *_TERMS):
                    _remove(term, "matchExpressions", _avoidance(key, value))
            for key in pool.tolerate:
                _remove(spec, "tolerations", _toleration(key))
        if mappings(spec, *_TERMS) == [{}]:
            del dig(spec, *_TERMS[:-1])[_TERMS[-1]]
        for path in (_TERMS[:3], _TERMS[:2], _TERMS[:1], ("nodeSelector",)):
            if dig(spec, *path) == {}:
                del dig(spec, *path[:-1])[path[-1]]

    def _avoid_pools(self, spec: Json) -> None:
        """Spot nodes are often untainted, so a pod that says nothing can land on one."""
        avoided = [each for pool in self.pools.values() for each in pool.node_selector.items()]
        terms = mappings(spec, *_TERMS) or [{}]
        for term in terms:
            for key, value in avoided:
                _add(term, "matchExpressions", _avoidance(key, value))
        if avoided:
            put(spec, _TERMS, terms)


def _toleration(key: str) -> Json:
    return {"key": key, "operator": "Exists", "effect": "NoSchedule"}


def _avoidance(key: str, value: str) -> Json:
    return {"key": key, "operator": "NotIn", "values": [value]}


def _remove(holder: Json, field: str, item: Json) -> None:
    if item in mappings(holder, field):
        holder[field].remove(item)
        if not holder[field]:
            del holder[field]


def _add(holder: Json, field: str, item: Json) -> None:
    if item not in (items := mappings(holder, field)):
        holder[field] = [*items, item]


def _pool(key: str, value: str, *tolerate: str) -> Json:
    return {"node_selector": {key: value}, "tolerate": list(tolerate)}


_GKE, _AKS = "cloud.google.com/gke", "kubernetes.azure.com/scalesetpriority"
PRESETS: dict[str, Json] = {
    "GKE": {
        "spot": _pool(f"{_GKE}-spot", "true", f"{_GKE}-spot"),
        "flex_start": _pool(f"{_GKE}-flex-start", "true", f"{_GKE}-queued", "nvidia.com/gpu"),
        "gpu_label": f"{_GKE}-accelerator",
    },
    "EKS": {"spot": _pool("eks.amazonaws.com/capacityType", "SPOT")},
    "Karpenter": {"spot": _pool("karpenter.sh/capacity-type", "spot")},
    "AKS": {"spot": _pool(_AKS, "spot", _AKS)},
}


def nodes_of(platform: str, overrides: Json) -> Nodes:
    """Raises BadInput."""
    return validated(Nodes, PRESETS.get(platform, {}) | overrides)
