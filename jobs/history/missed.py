"""What a job must have gone through while nobody watched, as far as the cluster still shows it."""

from datetime import datetime, timedelta

from jobs.history.life import UNSEEN
from jobs.kinds.facts import State, Verdict
from jobs.queues.facts import EntryFacts

_SLACK = timedelta(seconds=2)


def interruption(
    running_since: datetime,
    restarted_at: datetime | None,
    entry: EntryFacts | None,
    last_seen: datetime | None,
) -> Verdict | None:
    """Of a job that was last seen running, and whose controller has since set a new start time."""
    if not restarted_at or restarted_at <= running_since + _SLACK:
        return None
    if entry and entry.preempted_at and running_since < entry.preempted_at <= restarted_at:
        return preemption(entry)
    since = min(max(last_seen or restarted_at, running_since), restarted_at)
    return Verdict(State.PENDING, UNSEEN, "It stopped and started again while Runyard was away.", since)


def preemption(entry: EntryFacts) -> Verdict:
    return Verdict(State.QUEUED, "Preempted", "Preempted while Runyard was away.", entry.preempted_at)


def last_attempt(
    waiting_since: datetime, verdict: Verdict, pod_starts: list[datetime], restarted_at: datetime | None
) -> Verdict | None:
    """Of a job that was last seen waiting to run again, and has finished."""
    if verdict.state not in (State.SUCCEEDED, State.FAILED):
        return None
    starts = [at for at in pod_starts if at > waiting_since]
    if not starts and verdict.state is State.SUCCEEDED and restarted_at and restarted_at > waiting_since:
        starts = [restarted_at]
    return Verdict(State.RUNNING, since=min(starts)) if starts else None
