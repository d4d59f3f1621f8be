"""What a person can do: check, write to the cluster, audit. Pages, the admin and REST all come here."""

from jobs.actions.base import Action, Actor, Result
from jobs.actions.cancel import Cancel
from jobs.actions.create import Submission, submit
from jobs.actions.move import Move
from jobs.actions.priority import SetPriority
from jobs.actions.queues import Drain, Hold, Reopen
from jobs.actions.rerun import Rerun
from jobs.actions.runner import MAX_TARGETS, run
from jobs.actions.schedules import DeleteSchedule, ResumeSchedule, RunNow, SuspendSchedule
from jobs.actions.suspend import Resume, Suspend
from jobs.models import Job, Queue, Schedule

JOB_ACTIONS: dict[str, type[Action[Job]]] = {
    each.name: each for each in (Suspend, Resume, SetPriority, Move, Cancel, Rerun)
}
SCHEDULE_ACTIONS: dict[str, type[Action[Schedule]]] = {
    each.name: each for each in (RunNow, SuspendSchedule, ResumeSchedule, DeleteSchedule)
}
QUEUE_ACTIONS: dict[str, type[Action[Queue]]] = {each.name: each for each in (Hold, Drain, Reopen)}

__all__ = [
    "JOB_ACTIONS",
    "MAX_TARGETS",
    "QUEUE_ACTIONS",
    "SCHEDULE_ACTIONS",
    "Action",
    "Actor",
    "Result",
    "Submission",
    "run",
    "submit",
]
