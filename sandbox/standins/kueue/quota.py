"""Quota arithmetic: whether a Workload fits a ClusterQueue, and Kueue's words when it does not."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from jobs.formats.objects import Json, integer, mapping, mappings, text
from jobs.formats.quantities import quantity_or_zero
from jobs.kinds.resources import Resources, pod_requests

Amounts = defaultdict[tuple[str, str], Decimal]  # By flavor and resource.


class NoFit(Exception):
    pass


def nominal(queue: Json) -> dict[tuple[str, str], Decimal]:
    return {
        (text(flavor, "name"), text(resource, "name")): quantity_or_zero(resource.get("nominalQuota"))
        for group in mappings(queue, "spec", "resourceGroups")
        for flavor in mappings(group, "flavors")
        for resource in mappings(flavor, "resources")
    }


def usage(workloads: Iterable[Json]) -> Amounts:
    used: Amounts = defaultdict(Decimal)
    for workload in workloads:
        for assignment in mappings(workload, "status", "admission", "podSetAssignments"):
            for resource, amount in mapping(assignment, "resourceUsage").items():
                used[text(assignment, "flavors", resource), resource] += quantity_or_zero(amount)
    return used


def requests(pod_set: Json) -> Resources:
    each = pod_requests(mapping(pod_set, "template", "spec"))
    return {resource: amount * integer(pod_set, "count") for resource, amount in each.items()}


def assign(workload: Json, queue: Json, used: Amounts) -> list[Json]:
    """Gives each pod set the first flavors that have room beside `used`. Raises NoFit."""
    limits = nominal(queue)
    taken: Amounts = defaultdict(Decimal)
    assignments = []
    for pod_set in mappings(workload, "spec", "podSets"):
        wanted, chosen = requests(pod_set), {}
        prefix = f"couldn't assign flavors to pod set {text(pod_set, 'name')}: "
        for resource in sorted(wanted):
            if resource in chosen:
                continue
            flavors = [flavor for flavor, covered in limits if covered == resource]
            causes = [] if flavors else [f"resource {resource} unavailable in ClusterQueue"]
            for flavor in flavors:
                # The resources of one group must come from one flavor.
                keys = [(flavor, name) for name in sorted(wanted) if (flavor, name) in limits]
                lacks = [_lack(key, wanted[key[1]], taken[key], used[key], limits[key]) for key in keys]
                if not any(lacks):
                    for key in keys:
                        chosen[key[1]] = flavor
                        taken[key] += wanted[key[1]]
                    break
                # Kueue stops at a resource that can never fit, in no set order. Here GPUs come first.
                causes += [lack for lack in lacks if "maximum capacity" in lack][-1:] or filter(None, lacks)
            else:
                raise NoFit(prefix + ", ".join(causes))
        assignments.append(
            {
                "name": text(pod_set, "name"),
                "count": integer(pod_set, "count"),
                "flavors": chosen,
                "resourceUsage": spell_all(wanted),
            }
        )
    return assignments


def _lack(key: tuple[str, str], wanted: Decimal, taken: Decimal, used: Decimal, limit: Decimal) -> str:
    flavor, resource = key
    if taken + wanted > limit:
        before, now, most = (spell(resource, amount) for amount in (taken, wanted, limit))
        return (
            f"insufficient quota for {resource} in flavor {flavor}, previously considered podsets requests "
            f"({before}) + current podset request ({now}) > maximum capacity ({most})"
        )
    if (missing := taken + wanted - max(limit - used, Decimal(0))) > 0:
        more = spell(resource, missing)
        return f"insufficient unused quota for {resource} in flavor {flavor}, {more} more needed"
    return ""


def spell(resource: str, amount: Decimal) -> str:
    if amount != int(amount):
        return f"{int(amount * 1000)}m"
    if amount and resource in ("memory", "ephemeral-storage"):
        for suffix, bits in (("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)):
            if int(amount) % (1 << bits) == 0:
                return f"{int(amount) >> bits}{suffix}"
    return str(int(amount))


def spell_all(resources: Resources) -> Json:
    return {resource: spell(resource, amount) for resource, amount in resources.items()}
