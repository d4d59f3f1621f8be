"""Writes a new job's limits into its kind's own fields, as far as those mean the same."""

from jobs.formats.objects import Json, dig, integer, mapping, put, text
from jobs.formats.problems import BadInput
from jobs.kinds.base import RECORD_PREFIX, JobKind, Retries
from jobs.limits import policy
from jobs.limits.nodes import Nodes
from jobs.limits.policy import Scheduling, Strategy
from jobs.queues import kueue

PLACED_FIELD = ("metadata", "annotations", f"{RECORD_PREFIX}placed")
LONGEST_FLEX_START = 7 * 86400
_NODE_LIFETIME = ("metadata", "annotations", f"provreq.{kueue.GROUP}/maxRunDurationSeconds")


def write_limits(kind: JobKind, job: Json, nodes: Nodes) -> None:
    """Raises BadInput for a limit that nothing could enforce. Doing it twice is the same as once."""
    limits = policy.asked(job)
    if limits.retries is Retries.JOB and (reason := kind.why_not_restart(job)):
        raise BadInput(policy.problem("restart_job_on_worker_restart", reason))
    if limits.retries:
        kind.set_retries(job, limits.retries)
    # A kind's own deadline also counts the wait for a node, so it is not for a job that expects one.
    expects_to_wait = limits.strategy is Strategy.FLEX_START or limits.max_wait_duration is not None
    if limits.timeout and not expects_to_wait and (field := kind.deadline_field(job)):
        put(job, field, min(limits.timeout, integer(job, *field) or limits.timeout))
    if limits.strategy:
        _place(kind, job, limits, limits.strategy, nodes)


def erase_limits(kind: JobKind, job: Json, nodes: Nodes) -> None:
    """Leaves the annotations, so that changing or removing one takes effect at the next submission."""
    limits = policy.in_force(job)
    if limits.timeout and has_own_deadline(kind, job, limits.timeout):
        *parents, field = kind.deadline_field(job)
        del mapping(job, *parents)[field]
    if limits.strategy:
        for path, template in kind.templates(job):
            if path[0] == "spec":
                nodes.unplace(mapping(template, "spec"))
        for field_path in (_NODE_LIFETIME, PLACED_FIELD):
            mapping(job, *field_path[:-1]).pop(field_path[-1], None)


def has_own_deadline(kind: JobKind, job: Json, seconds: int) -> bool:
    return bool(field := kind.deadline_field(job)) and dig(job, *field) == seconds


def _place(kind: JobKind, job: Json, limits: Scheduling, strategy: Strategy, nodes: Nodes) -> None:
    if strategy not in nodes.strategies:
        message = (
            f"This cluster has no {strategy} nodes set up. A superuser sets them under Clusters in the admin."
        )
        raise BadInput(policy.problem("strategy", message))
    if not (specs := kind.specs_to_place(job)):
        raise BadInput(policy.problem("strategy", "This job starts no pods of its own to place."))
    if (pool := nodes.pools.get(strategy)) and pool.queue:
        if text(job, *kueue.QUEUE_FIELD) not in ("", pool.queue):
            raise BadInput(
                policy.problem("strategy", f"Here {strategy} is provided by the queue {pool.queue}.")
            )
        put(job, kueue.QUEUE_FIELD, pool.queue)
    if strategy is Strategy.FLEX_START:
        if not limits.timeout or limits.timeout > LONGEST_FLEX_START:
            raise BadInput(policy.problem("timeout", "Flex start needs a time limit of at most 7 days."))
        if text(job, *kueue.QUEUE_FIELD):
            put(job, _NODE_LIFETIME, str(limits.timeout))
    for spec in specs:
        nodes.place(spec, strategy)
    put(job, PLACED_FIELD, strategy.value)
