"""Volcano's Queue and PodGroup."""

import re

from jobs.formats.objects import Json, condition, integer, mapping, text
from jobs.kinds.base import Command
from jobs.kinds.facts import ApiKind, State, identity, is_deleting, sentence
from jobs.kinds.resources import gpus_in
from jobs.kinds.volcano import command
from jobs.queues.facts import Amounts, EntryFacts, QueueFacts, System, amount, capped_quotas

GROUP = "scheduling.volcano.sh"
QUEUE = ApiKind(GROUP, "Queue", ("v1beta1",))
POD_GROUP = ApiKind(GROUP, "PodGroup", ("v1beta1",))

_SHORT_OF = re.compile(r"(\d{1,9})/\d+ tasks in gang unschedulable")


def job_uid(group: Json) -> str:
    return text(group, "metadata", "ownerReferences", 0, "uid")


def read_queue(queue: Json) -> QueueFacts:
    state = text(queue, "status", "state")
    return QueueFacts(
        **identity(queue),
        system=System.VOLCANO,
        kind=QUEUE.kind,
        parent=text(queue, "spec", "parent"),
        state="Held" if state in ("Closing", "Closed") else "Inactive" if state == "Unknown" else "Open",
        strict=text(queue, "spec", "dequeueStrategy") == "fifo",
        waiting=integer(queue, "status", "pending"),
        admitted=integer(queue, "status", "inqueue") + integer(queue, "status", "running"),
        quotas=capped_quotas(
            used=_amounts(mapping(queue, "status", "allocated")),
            assured=_amounts(mapping(queue, "spec", "deserved")),
            most=_amounts(mapping(queue, "spec", "capability")),
            free={},
        ),
    )


def read_pod_group(group: Json) -> EntryFacts:
    common, phase = identity(group), text(group, "status", "phase") or "Pending"
    requests, size = _amounts(mapping(group, "spec", "minResources")), integer(group, "spec", "minMember")
    queue, stuck = text(group, "spec", "queue") or "default", condition(group, "Unschedulable")
    short = _SHORT_OF.search(stuck.message) if stuck else None
    placed = (
        size if phase == "Running" else max(0, size - int(short[1])) if short and phase == "Inqueue" else 0
    )
    state, reason, message = "", "", ""
    if phase == "Pending":
        state, reason, message = State.QUEUED, "WaitingForQuota", "Waiting for room in its queue."
    elif phase == "Inqueue" and stuck:
        state, reason = State.PENDING, "GangIncomplete"
        message = f"Its gang has room for {placed} of {size} pods."
    return EntryFacts(
        **common,
        system=System.VOLCANO,
        queue=queue,
        priority_class=text(group, "spec", "priorityClassName"),
        requests=requests,
        gpus=gpus_in(requests),
        in_line=phase == "Pending" and not is_deleting(group),
        in_line_since=common["created_at"],
        held_in=queue if phase in ("Inqueue", "Running") else "",
        gang_size=size,
        gang_reserved=placed,
        state=state,
        reason=reason,
        message=message,
        raw_message=sentence(stuck.message) if state and stuck else "",
    )


def command_for(queue: Json, state: str) -> Command:
    return command(queue, "OpenQueue" if state == "Open" else "CloseQueue")


def _amounts(quantities: Json) -> Amounts:
    # It repeats each resource under the names that a ResourceQuota has for it.
    return {
        name: amount(value)
        for name, value in quantities.items()
        if not name.startswith(("requests.", "limits.", "count/"))
    }
