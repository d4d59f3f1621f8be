"""Checks the task groups of a YuniKorn gang against its pods."""

import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from jobs.formats.objects import Json, Path, annotation, integer, mapping, mappings, text
from jobs.formats.quantities import describe_amount, quantity_or_zero
from jobs.kinds.base import JobKind, Role
from jobs.kinds.resources import pod_requests
from jobs.queues import yunikorn

GROUPS, GROUP_NAME = f"{yunikorn.GROUP}/task-groups", f"{yunikorn.GROUP}/task-group-name"


def mismatches(kind: JobKind, job: Json) -> Iterator[tuple[Path, str, bool]]:
    """Where task groups differ from the pods, why, and whether that breaks the gang or only wastes quota."""
    roles = [role for role in kind.roles(job) if role.replicas]
    if not (lists := {annotation(role.template, GROUPS) for role in roles} - {""}):
        return
    members = Counter[str]()
    for role in roles:
        members[annotation(role.template, GROUP_NAME)] += role.replicas
    for role in roles:
        at = (*role.path, "metadata", "annotations", GROUPS)
        if len(lists) > 1 or not annotation(role.template, GROUPS):
            yield (
                at,
                "Every role needs the same list, since YuniKorn reads it from whichever pod comes first.",
                True,
            )
            continue
        try:
            groups = {
                text(each, "name"): each for each in mappings(json.loads(annotation(role.template, GROUPS)))
            }
        except ValueError, RecursionError:
            yield at, "This is not JSON, so YuniKorn would ignore it.", True
            continue
        yield from ((at, why, breaks) for why, breaks in _compare(role, groups, members))


def _compare(role: Role, groups: dict[str, Json], members: Counter[str]) -> Iterator[tuple[str, bool]]:
    name = annotation(role.template, GROUP_NAME)
    if not (group := groups.get(name)):
        yield (
            f"The pods of {role.name} name the task group “{name}”, "
            f"which is not one of: {', '.join(groups)}.",
            True,
        )
        return
    for unused in groups.keys() - members.keys():
        yield (
            f"No pod is in the task group {unused}, so its placeholders would hold quota for nothing.",
            False,
        )
    if (least := integer(group, "minMember")) != members[name]:
        yield (
            f"The task group {name} has a minMember of {least}, and {members[name]} pods.",
            not 0 < least < members[name],
        )
    asked = pod_requests(role.pod_spec)
    reserved = {k: quantity_or_zero(v) for k, v in mapping(group, "minResource").items()}
    for resource in sorted(asked.keys() | reserved.keys()):
        need, have = asked.get(resource, Decimal(0)), reserved.get(resource, Decimal(0))
        if need != have:
            offered, wanted = describe_amount(resource, have), describe_amount(resource, need)
            yield (
                f"The task group {name} reserves {offered} of {resource}, and its pods ask for {wanted}.",
                need > have,
            )
    for field in ("nodeSelector", "tolerations"):
        if (group.get(field) or None) != (role.pod_spec.get(field) or None):
            yield (
                f"The task group {name} and its pods differ in {field}, so their nodes may differ too.",
                True,
            )
    if not yunikorn.application_of(role.template):
        yield (
            f"The pods of {role.name} have no label {yunikorn.APP_ID}, "
            "so they join their whole namespace's application.",
            False,
        )
