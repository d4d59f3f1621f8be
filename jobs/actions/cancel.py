from django.db.models import Q

from jobs.actions.base import Action, Actor, Result
from jobs.actions.live import Live, already
from jobs.kinds.facts import State
from jobs.models import AuditEntry, Job, Outcome


class Cancel(Action[Job]):
    name = "cancel"
    label = "Cancel"
    consequence = (
        "It will be deleted from the cluster, with its pods and their logs. This cannot be undone. "
        "Runyard keeps its history and manifest."
    )
    destructive = True
    unconfirmed = "The cluster is deleting it, but it is not gone yet."

    @classmethod
    def why_not(cls, target: Job) -> str:
        return "" if target.cancellable else "It has finished."

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        if target.state == State.CANCELLED:
            return Result(Outcome.UNCHANGED, "It was already cancelled.")
        live = Live.of(target, target.job_kind)
        if outcome := target.job_kind.outcome(live.object):
            raise already(outcome.state)
        if not target.is_active:
            live.delete()
            return Result(Outcome.DONE, "Removed from the cluster.")
        entry.before, entry.after = target.state, State.CANCELLED
        live.delete()
        return Result(Outcome.DONE, "Cancelled.")

    def effect(self) -> Q:
        return Q(deleted_at__isnull=False)
