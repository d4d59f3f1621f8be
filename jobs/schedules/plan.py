"""What our controller should next do with a Cron. All that it must remember is in the Cron's status.

A slot is first claimed there, on condition of the Cron's version, and its run is then created under a name
that the slot decides. So neither a crash nor a second controller can start it twice.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from jobs.formats import cron
from jobs.formats.objects import Json, dig, integer, mapping, text, timestamp
from jobs.kinds.facts import EPOCH, is_deleting, sentence
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.schedules.kinds import CRON

SUSPENDED = "The schedule was suspended."
STILL_RUNNING = "The previous run was still going, and the policy is Forbid."
NOT_RUNNING = "Runyard was not running, or could not reach the cluster."
CHANGED_MEANWHILE = "The schedule was changed while Runyard was away, and may have been suspended."
_JUST_NOW = timedelta(seconds=5)


@dataclass(frozen=True)
class Passed:
    """Slots that get no run: those after `after`, up to `until`."""

    after: datetime
    until: datetime
    reason: str
    schedule: str = ""  # The one that they were slots of, if it has been changed since.


@dataclass(frozen=True)
class Plan:
    status: Json  # A merge patch.
    start: datetime | None = None
    passed: list[Passed] = field(default_factory=list)


def stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def run_name(schedule: Json, slot: datetime) -> str:
    return f"{schedule['metadata']['name']}-{int(slot.timestamp())}"


def why_not_run(schedule: Json) -> str:
    job = CRON.job_type(schedule)
    if key_of(job) not in JOB_KINDS:
        return sentence(
            f"Runyard runs only the kinds of job that it knows, not “{job['kind']}” of “{job['apiVersion']}”"
        )
    if reason := unreadable_deadline(schedule):
        return reason
    try:
        cron.usable(*CRON.when(schedule))
    except ValueError as error:
        return sentence(str(error))
    return ""


def unreadable_deadline(schedule: Json) -> str:
    unreadable = dig(schedule, "spec", "deadline") is not None and not timestamp(schedule, "spec", "deadline")
    return "The deadline is not a time from 1970 on, such as 2030-01-31T00:00:00Z." if unreadable else ""


def settled_until(schedule: Json) -> datetime:
    known = (("status", "settledUntil"), ("status", "lastScheduleTime"), ("metadata", "creationTimestamp"))
    return next(filter(None, (timestamp(schedule, *path) for path in known)), EPOCH)


def claimed(schedule: Json) -> datetime | None:
    """The slot whose run has not been seen yet."""
    return timestamp(schedule, "status", "starting", "slot")


def due_at(schedule: Json) -> datetime | None:
    if is_deleting(schedule):
        return None
    if claimed(schedule) or _observed(schedule) != mapping(schedule, "status", "observed"):
        return EPOCH
    if why_not_run(schedule):
        return None
    slot = next(cron.usable(*CRON.when(schedule)).slots(settled_until(schedule)), None)
    return slot if slot and slot <= _until(schedule, slot) else None


def plan(schedule: Json, now: datetime, has_active_run: bool) -> Plan:
    """For a Cron with no claimed slot."""
    now, after, problem = now.replace(microsecond=0), settled_until(schedule), why_not_run(schedule)
    before, observed = mapping(schedule, "status", "observed"), _observed(schedule)
    status: Json = {"observed": observed, "message": problem or None}
    ended = timestamp(before, "deadline")
    old_slots = Passed(
        after,
        min(now, ended or now),
        SUSPENDED if before.get("suspend") else CHANGED_MEANWHILE,
        text(before, "schedule"),
    )
    overtaken = [old_slots] if before.get("runnable") else []
    if problem or any(before.get(key, observed[key]) != observed[key] for key in ("schedule", "runnable")):
        return Plan(status | {"settledUntil": stamp(max(now, after))}, passed=overtaken)
    times = cron.usable(*CRON.when(schedule))
    if ended and ended < now and before["deadline"] != observed["deadline"]:
        # Moving the deadline does not bring back the slots that fell after the old one.
        return Plan(status | {"settledUntil": stamp(max(now, after))}, passed=overtaken)
    if not (slot := times.latest(after, _until(schedule, now))):
        return Plan(status)
    status["settledUntil"] = stamp(slot)
    if observed["suspend"] or before.get("suspend"):
        return Plan(status, passed=[Passed(after, slot, SUSPENDED)])
    if observed["generation"] - integer(before, "generation") > 1 and now - slot > _JUST_NOW:
        return Plan(status, passed=[Passed(after, slot, CHANGED_MEANWHILE)])
    earlier = times.latest(after, slot - timedelta(seconds=1))
    passed = [Passed(after, earlier, NOT_RUNNING)] if earlier else []
    if now > _until(schedule, now) + _JUST_NOW:
        return Plan(status, passed=[Passed(after, slot, NOT_RUNNING)])  # Too late to catch up.
    if has_active_run and text(schedule, "spec", "concurrencyPolicy") == "Forbid":
        return Plan(status, passed=[*passed, Passed(earlier or after, slot, STILL_RUNNING)])
    return Plan(status | {"starting": {"slot": stamp(slot), "claimed": stamp(now)}}, slot, passed)


def _observed(schedule: Json) -> Json:
    return {
        "generation": integer(schedule, "metadata", "generation"),
        "schedule": text(schedule, "spec", "schedule"),
        "deadline": text(schedule, "spec", "deadline"),
        "suspend": dig(schedule, *CRON.suspend_field) is True,
        "runnable": not why_not_run(schedule),
    }


def _until(schedule: Json, moment: datetime) -> datetime:
    return min(moment, timestamp(schedule, "spec", "deadline") or moment)
