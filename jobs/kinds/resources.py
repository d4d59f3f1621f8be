"""What a pod asks of a node."""

from collections.abc import Mapping
from decimal import Decimal

from jobs.formats.objects import INT32_MAX, Json, mapping, mappings
from jobs.formats.quantities import quantity_or_zero

Resources = dict[str, Decimal]


def pod_requests(spec: Json) -> Resources:
    """The effective request of a pod spec, as the scheduler counts it."""
    running: Resources = {}
    startup: Resources = {}
    for container in mappings(spec, "initContainers"):
        if container.get("restartPolicy") == "Always":
            running = _sum(running, _container_requests(container))
        else:
            startup = _larger(startup, _sum(running, _container_requests(container)))
    for container in mappings(spec, "containers"):
        running = _sum(running, _container_requests(container))
    total = _larger(running, startup)
    if "resources" in spec or "overhead" in spec:
        pod_level = _amounts(mapping(spec, "resources", "requests"))
        total = _sum(total | pod_level, _amounts(mapping(spec, "overhead")))
    return {name: amount for name, amount in total.items() if amount}


def is_gpu(resource: str) -> bool:
    return resource.endswith("/gpu") or resource.startswith(("nvidia.com/mig-", "gpu.intel.com/i915"))


def resource_name(resource: str) -> str:
    """For people. A slice of a GPU keeps its own name, which says how large it is."""
    return "GPU" if resource.endswith("/gpu") else "CPU" if resource == "cpu" else resource


def gpus_in(resources: Mapping[str, Decimal | float]) -> int:
    return min(int(sum(float(amount) for name, amount in resources.items() if is_gpu(name))), INT32_MAX)


def _container_requests(container: Json) -> Resources:
    # A limit with no request is also the request; GPUs are usually written that way.
    resources = mapping(container, "resources")
    return _amounts(mapping(resources, "limits") | mapping(resources, "requests"))


def _amounts(quantities: Json) -> Resources:
    return {name: quantity_or_zero(value) for name, value in quantities.items()}


def _sum(one: Resources, other: Resources) -> Resources:
    return one | {name: one.get(name, 0) + amount for name, amount in other.items()} if one else other


def _larger(one: Resources, other: Resources) -> Resources:
    return (
        one | {name: max(one.get(name, amount), amount) for name, amount in other.items()} if other else one
    )
