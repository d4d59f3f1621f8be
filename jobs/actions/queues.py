"""Holding, draining and reopening a queue."""

from typing import ClassVar

from django.db.models import Q

from jobs.actions.base import Action, Actor, Refusal, Result
from jobs.actions.live import Live
from jobs.browse.lines import holders
from jobs.browse.outlook import names_of
from jobs.browse.pools import Pool
from jobs.models import Access, AuditEntry, Outcome, Queue
from jobs.queues import kueue, kueue_queues, volcano

_KINDS = {kind.key: kind for kind in (kueue.LOCAL_QUEUE, kueue.CLUSTER_QUEUE, volcano.QUEUE)}


class _SetState(Action[Queue]):
    state: ClassVar[str]

    @classmethod
    def why_not_granted(cls, access: Access, target: Queue) -> str:
        if target.namespace:
            return (
                ""
                if access.operates(target.namespace)
                else f"Only an operator of {target.namespace} may do this."
            )
        return "" if access.superuser else "Only a superuser may change a queue of the whole cluster."

    @classmethod
    def why_not(cls, target: Queue) -> str:
        is_so = target.state == cls.state or (target.state, cls.state) == ("Inactive", "Open")
        return cls._why_never(target) or (f"It is already {cls.state.lower()}." if is_so else "")

    def perform(self, actor: Actor, target: Queue, entry: AuditEntry) -> Result:
        if reason := self._why_never(target):
            raise Refusal(reason)
        live = Live.of(target, _KINDS[target.source])
        entry.before, entry.after = target.state, self.state
        if target.source == volcano.QUEUE.key:
            live.command(volcano.command_for(live.object, self.state))
        else:
            live.patch(kueue_queues.stopping(self.state))
        return Result(Outcome.DONE, f"It is now {self.state.lower()}.")

    def effect(self) -> Q:
        return Q(state=self.state)

    @classmethod
    def _why_never(cls, target: Queue) -> str:
        if target.source not in _KINDS or (target.source == volcano.QUEUE.key and cls.state == "Draining"):
            return f"{target.system} has no way to {cls.name} a {target.kind}."
        return ""


class Hold(_SetState):
    name = "hold"
    label = "Hold"
    state = "Held"
    consequence = "It will admit no job until it is reopened. Jobs that it has admitted go on."


class Drain(_SetState):
    name = "drain"
    label = "Drain"
    state = "Draining"
    destructive = True
    consequence = (
        "It will stop every job that it has admitted, and admit none until it is reopened. "
        "They will queue again, and lose their work since the last checkpoint."
    )

    @classmethod
    def caution(cls, access: Access, target: Queue) -> str:
        names = names_of(holders(Pool(target)), access)
        return f"This stops {', '.join(sorted(names))}." if names else "No job is running in it."


class Reopen(_SetState):
    name = "reopen"
    label = "Reopen"
    state = "Open"
    consequence = "It will admit jobs again."
    unconfirmed = "It is no longer stopped, but it is not active yet. Its page says why."
