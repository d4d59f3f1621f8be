"""Which cluster something new is for. Among several, that is never guessed."""

from collections.abc import Callable
from http import HTTPStatus

from jobs.actions.base import Actor, Refusal, Result, record, result_of
from jobs.formats.problems import BadInput, Problem
from jobs.models import AuditEntry, Cluster


def _within_chosen_cluster(actor: Actor) -> Actor:
    """Within the cluster that was named, or the only one that they may submit in."""
    access = actor.access
    if reason := access.why_submits_nowhere:
        raise Refusal(reason, HTTPStatus.FORBIDDEN)
    if not access.names:
        raise Refusal("No cluster is connected.", HTTPStatus.SERVICE_UNAVAILABLE)
    if not access.clusters:
        raise BadInput(Problem("There is no such cluster, or you may not see it.", "cluster"))
    chosen, *others = access.submits_in or access.clusters
    if others:
        raise BadInput(Problem("Say which cluster it is for.", "cluster"))
    return actor.within(chosen)


def within_cluster_if_clear(actor: Actor) -> Actor:
    """For preparing what an action will get. The action itself refuses an unclear choice."""
    try:
        return _within_chosen_cluster(actor)
    except Refusal, BadInput:
        return actor


def in_its_cluster(
    actor: Actor, action: str, work: Callable[[Actor], Result], *, dry_run: bool = False
) -> Result:
    """`work` audits itself. An attempt that gets no further than the choice is audited here."""
    try:
        chosen = _within_chosen_cluster(actor)
    except (Refusal, BadInput) as error:
        result = result_of(error)
    else:
        return work(chosen)
    # An entry needs a cluster, so the attempt is filed under the nearest.
    configured = Cluster.objects.filter(configured=True).order_by("id").values_list("id", flat=True)
    nearest = actor.access.clusters or actor.access.everywhere.clusters or configured
    if nearest and not dry_run:
        record(AuditEntry(**actor.signature, action=action, cluster_id=nearest[0]), result)
    return result
