"""What a pod asks of a node."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import cast

from jobs.formats.objects import INT32_MAX, Json, mapping, mappings
from jobs.formats.quantities import quantity_or_zero

Resources = dict[str, Decimal]


def pod_requests(spec: Json) -> Resources:
    """The effective request of a pod spec, as the scheduler counts it."""
    sidecars: Counter[str] = Counter()
    startup: Counter[str] = Counter()
    for container in mappings(spec, "initContainers"):
        if container.get("restartPolicy") == "Always":
            sidecars += _container_requests(container)
        else:
            startup |= sidecars + _container_requests(container)
    running = sum(map(_container_requests, mappings(spec, "containers")), sidecars)
    pod_level = _amounts(mapping(spec, "resources", "requests"))
    total = Counter({**(running | startup), **pod_level}) + _amounts(mapping(spec, "overhead"))
    return cast("Resources", dict(total))


def is_gpu(resource: str) -> bool:
    return resource.endswith("/gpu") or resource.startswith(("nvidia.com/mig-", "gpu.intel.com/i915"))


def resource_name(resource: str) -> str:
    """For people. A slice of a GPU keeps its own name, which says how large it is."""
    return "GPU" if resource.endswith("/gpu") else "CPU" if resource == "cpu" else resource


def gpus_in(resources: Mapping[str, Decimal | float]) -> int:
    return min(int(sum(float(amount) for name, amount in resources.items() if is_gpu(name))), INT32_MAX)


def _container_requests(container: Json) -> Counter[str]:
    # A limit with no request is also the request; GPUs are usually written that way.
    return _amounts(mapping(container, "resources", "limits") | mapping(container, "resources", "requests"))


def _amounts(quantities: Json) -> Counter[str]:
    # Counter's `+` and `|` (the larger of each) work on any number, though it is typed for int.
    return cast(
        "Counter[str]", Counter({name: quantity_or_zero(value) for name, value in quantities.items()})
    )
