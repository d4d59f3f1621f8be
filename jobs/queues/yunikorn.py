"""YuniKorn's queues and applications, as its REST API gives them. It leaves out what is zero or empty."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from jobs.formats.objects import INT32_MAX, Json, annotation, dig, integer, label, mapping, mappings, text
from jobs.formats.quantities import describe_amount
from jobs.kinds.facts import EPOCH, ApiKind, State, sentence
from jobs.kinds.resources import gpus_in, is_gpu, resource_name
from jobs.queues.facts import Amounts, EntryFacts, QueueFacts, System, capped_quotas

GROUP = "yunikorn.apache.org"
APP_ID = f"{GROUP}/app-id"
# They are no kinds of Kubernetes, but are mirrored and reported as if they were.
QUEUE = ApiKind(GROUP, "Queue", ())
APPLICATION = ApiKind(GROUP, "Application", ())


def read_queues(queue: Json, waiting: Mapping[str, int]) -> Iterator[QueueFacts]:
    """The queue and all those under it."""
    name = text(queue, "queuename")
    yield QueueFacts(
        uid=f"yunikorn:{name}",
        namespace="",
        name=name,
        created_at=EPOCH,
        system=System.YUNIKORN,
        kind=QUEUE.kind,
        parent=text(queue, "parent"),
        state="Open" if text(queue, "status") == "Active" else "Held",
        fair=text(queue, "sortingPolicy") == "fair" and queue.get("isLeaf") is True,
        waiting=sum(count for leaf, count in waiting.items() if f"{leaf}.".startswith(f"{name}.")),
        admitted=integer(queue, "runningApps"),
        quotas=capped_quotas(
            used=_amounts(mapping(queue, "allocatedResource")),
            assured=_amounts(mapping(queue, "guaranteedResource")),
            most=_amounts(mapping(queue, "maxResource")),
            free=_amounts(mapping(queue, "headroom")),
        ),
    )
    for child in mappings(queue, "children"):
        yield from read_queues(child, waiting)


def read_application(app: Json) -> EntryFacts:
    allocations, requests = mappings(app, "allocations"), mappings(app, "requests")
    # Unlike `usedResource`, this counts the placeholders, as the queue does.
    held = Counter[str]()
    for allocation in allocations:
        held.update(_amounts(mapping(allocation, "resource")))
    lacking, submitted = _amounts(mapping(app, "pendingResource")), _moment(dig(app, "submissionTime"))
    groups = [group for group in mappings(app, "placeholderData") if not integer(group, "timedout")]
    size = min(sum(integer(group, "count") for group in groups), INT32_MAX)
    waits = bool(lacking) and text(app, "applicationState") in ("New", "Accepted", "Resuming")
    state, reason, message = "", "", ""
    if rejection := text(app, "rejectedMessage"):
        state, reason, message = State.PENDING, "Rejected", sentence(f"YuniKorn rejected it: {rejection}")
    elif waits and size and allocations:
        state, reason, message = (
            State.PENDING,
            "GangIncomplete",
            f"Its gang has {len(allocations)} of {size} pods reserved, and lacks {_in_words(lacking)}.",
        )
    elif waits and "Not enough queue quota" in _log(requests):
        state, reason, message = (
            State.QUEUED,
            "WaitingForQuota",
            f"Waiting for quota: needs {_in_words(lacking)}.",
        )
    wanted = dict(held) if allocations else lacking
    return EntryFacts(
        uid=f"yunikorn:{text(app, 'applicationID')}:{dig(app, 'submissionTime')}",
        namespace=text([*allocations, *requests], 0, "allocationTags", "kubernetes.io/meta/namespace"),
        name=text(app, "applicationID"),
        created_at=submitted,
        system=System.YUNIKORN,
        queue=text(app, "queueName"),
        priority=integer(app, "maxRequestPriority") if lacking else 0,
        requests=wanted,  # type: ignore[arg-type]
        gpus=gpus_in(wanted),
        in_line=waits and not allocations,
        in_line_since=submitted,
        held_in=text(app, "queueName") if allocations else "",
        held_since=min((_moment(dig(each, "allocationTime")) for each in allocations), default=None),
        divisible=not groups,
        gang_size=size if lacking or allocations else 0,
        gang_reserved=min(len(allocations), size),
        state=state,
        reason=reason,
        message=message,
        raw_message=rejection or "; ".join(_log(requests)),
    )


def application_of(pod: Json) -> str:
    """Also of a pod template."""
    return (
        label(pod, APP_ID)
        or annotation(pod, APP_ID)
        or label(pod, "applicationId")
        or label(pod, "spark-app-selector")
    )


def is_placeholder(pod: Json) -> bool:
    marks = (annotation(pod, f"internal.{GROUP}/placeholder"), annotation(pod, f"{GROUP}/placeholder"))
    return "true" in marks or (
        label(pod, "placeholder") == "true" and text(pod, "metadata", "name").startswith("tg-")
    )


def _amounts(resources: Json) -> Amounts:
    numbers = {name: value for name, value in resources.items() if type(value) is int and name != "pods"}
    return {
        "cpu" if name == "vcore" else name: value / (1000 if name == "vcore" else 1)
        for name, value in numbers.items()
    }


def _moment(nanoseconds: object) -> datetime:
    return (
        EPOCH + timedelta(microseconds=nanoseconds // 1000)
        if type(nanoseconds) is int and 0 < nanoseconds < 2**63
        else EPOCH
    )


def _log(requests: list[Json]) -> list[str]:
    return sorted(
        {text(line, "message") for request in requests for line in mappings(request, "allocationLog")}
    )[:10]


def _in_words(amounts: Amounts) -> str:
    shown = {name: value for name, value in amounts.items() if is_gpu(name)} or amounts
    return " and ".join(
        f"{describe_amount(name, value)} {resource_name(name)}" for name, value in shown.items()
    )
