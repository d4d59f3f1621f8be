"""Kueue's cohorts, ClusterQueues and LocalQueues."""

from jobs.formats.objects import Json, condition, dig, integer, mappings, nest, text
from jobs.kinds.facts import identity, sentence
from jobs.queues.facts import QueueFacts, Quota, System, amount

_STATES = {"Hold": "Held", "HoldAndDrain": "Draining"}


def stopping(state: str) -> Json:
    """The patch that puts a queue in that state."""
    return nest(("spec", "stopPolicy"), {each: policy for policy, each in _STATES.items()}.get(state, "None"))


def read_queue(queue: Json) -> QueueFacts:
    active, spec = condition(queue, "Active"), queue.get("spec")
    inactive = not active and bool(active.reason)
    parents = (text(spec, field) for field in ("clusterQueue", "cohortName", "cohort", "parentName"))
    listed = dig(spec, "admissionChecks")
    checks = [text(each, "name") for each in mappings(spec, "admissionChecksStrategy", "admissionChecks")]
    return QueueFacts(
        **identity(queue),
        system=System.KUEUE,
        kind=text(queue, "kind"),
        parent=next(filter(None, parents), ""),
        state=_STATES.get(text(spec, "stopPolicy")) or ("Inactive" if inactive else "Open"),
        message=sentence(active.message) if inactive else "",
        strict=text(spec, "queueingStrategy") == "StrictFIFO",
        fair=text(spec, "admissionScope", "admissionMode") == "UsageBasedAdmissionFairSharing",
        preempts=text(spec, "preemption", "withinClusterQueue") not in ("", "Never"),
        reclaims=text(spec, "preemption", "reclaimWithinCohort") not in ("", "Never"),
        checks=checks + (list(map(str, listed)) if isinstance(listed, list) else []),
        waiting=integer(queue, "status", "pendingWorkloads"),
        admitted=integer(queue, "status", "admittedWorkloads"),
        quotas=_quotas(queue),
    )


def _quotas(queue: Json) -> list[Quota]:
    # Reservations, unlike usage, include jobs that hold quota while they wait for a check.
    used = _by_flavor(mappings(queue, "status", "flavorsReservation"))
    given = _by_flavor(
        [f for group in mappings(queue, "spec", "resourceGroups") for f in mappings(group, "flavors")]
    )

    def setting(key: tuple[str, str], field: str) -> float | None:
        return None if (value := given.get(key, {}).get(field)) is None else amount(value)

    return [
        Quota(
            flavor=key[0],
            resource=key[1],
            nominal=setting(key, "nominalQuota"),
            used=amount(used.get(key, {}).get("total")),
            borrowed=amount(used.get(key, {}).get("borrowed")),
            borrowing_limit=setting(key, "borrowingLimit"),
            lending_limit=setting(key, "lendingLimit"),
            most=None,
            free=None,
        )
        for key in given | used
    ]


def _by_flavor(flavors: list[Json]) -> dict[tuple[str, str], Json]:
    return {
        (text(flavor, "name"), text(each, "name")): each
        for flavor in flavors
        for each in mappings(flavor, "resources")
    }
