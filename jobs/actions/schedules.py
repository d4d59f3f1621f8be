"""Suspending and resuming a schedule."""

from typing import ClassVar

from django.db.models import Q

from jobs.actions.base import Action, Actor, Result
from jobs.actions.live import Live
from jobs.formats.objects import nest
from jobs.models import AuditEntry, Outcome, Schedule


class _Switch(Action[Schedule]):
    suspended: ClassVar[bool]

    @classmethod
    def why_not(cls, target: Schedule) -> str:
        return f"It is already {_word(cls.suspended)}." if target.suspended == cls.suspended else ""

    def perform(self, actor: Actor, target: Schedule, entry: AuditEntry) -> Result:
        kind = target.schedule_kind
        live = Live.of(target, kind)
        if kind.read(live.object).suspended == self.suspended:
            return Result(Outcome.UNCHANGED, f"It was already {_word(self.suspended)}.")
        entry.before, entry.after = _word(not self.suspended), _word(self.suspended)
        live.patch(nest(kind.suspend_field, self.suspended))
        return Result(Outcome.DONE, "Suspended." if self.suspended else "Resumed.")

    def effect(self) -> Q:
        return Q(suspended=self.suspended)


class SuspendSchedule(_Switch):
    name = "suspend"
    label = "Suspend"
    consequence = "No new run will start until it is resumed. Runs that have started go on."
    suspended = True


class ResumeSchedule(_Switch):
    name = "resume"
    label = "Resume"
    consequence = "If a run fell due while it was suspended, its controller may start one at once."
    suspended = False


def _word(suspended: bool) -> str:
    return "suspended" if suspended else "active"
