"""The part of the form and of the editor that puts a job on a schedule."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from jobs.actions.scheduling import ScheduleSubmission
from jobs.formats import cron, manifests
from jobs.formats.cron_words import in_words
from jobs.formats.objects import Json
from jobs.kinds.registry import key_of
from jobs.models import Schedule
from jobs.schedules.kinds import SCHEDULE_KINDS

SWITCH = "scheduled"
NEXT_RUNS = 5
LABELS = {
    "schedule": "Schedule",
    "time_zone": "Time zone",
    "concurrency_policy": "If the last run is still going",
    "history_limit": "Finished runs left in the cluster",
    "deadline": "No run after (UTC)",
}
PRESETS = {
    "Hourly": "0 * * * *",
    "Nightly": "0 2 * * *",
    "Weekdays": "0 9 * * mon-fri",
    "Weekly": "0 2 * * sun",
    "Monthly": "0 2 1 * *",
}
POLICIES = {"Allow": "Start another", "Forbid": "Start none", "Replace": "Replace it"}
_USUAL = {
    "schedule": PRESETS["Nightly"],
    "time_zone": "UTC",
    "concurrency_policy": "Allow",
    "history_limit": "10",
}


def read(posted: Mapping[str, Any]) -> Json:
    given: Json = {name: posted[name].strip() for name in LABELS if name in posted}
    for name in given.keys() & {"history_limit", "deadline"}:
        given[name] = given[name] or None
    with suppress(KeyError, TypeError, ValueError):  # Validation names what is wrong with it.
        given["deadline"] = datetime.fromisoformat(given["deadline"]).replace(tzinfo=UTC)
    return given


def context(request: HttpRequest, earlier: object) -> Json:
    values: Json = _USUAL | {"on": SWITCH in request.GET, "guess_zone": True}
    if is_edit := isinstance(earlier, Schedule):
        stored = earlier.schedule_kind.timing(earlier.manifest)
        values = {name: "" if value is None else value for name, value in stored.items()} | {"on": True}
        values["opened_as"] = earlier.schedule_kind.fingerprint(earlier.manifest)
        values["deadline"] = f"{earlier.deadline:%Y-%m-%dT%H:%M:%S}" if earlier.deadline else ""
    if "schedule" in request.POST:
        values = {name: request.POST.get(name, "") for name in (*LABELS, "opened_as")} | {
            "on": is_edit or SWITCH in request.POST
        }
    choices = {"labels": LABELS, "presets": PRESETS, "policies": POLICIES, "zones": cron.zone_names()}
    return {"timing": values | choices, "editing": is_edit}


def feedback(submission: ScheduleSubmission) -> Json:
    if not (schedule := submission.manifest):
        return {}
    expression, zone = SCHEDULE_KINDS[key_of(schedule)].when(schedule)
    try:
        times = cron.usable(expression, zone)
    except ValueError:
        return {}
    found = {
        "words": in_words(times),
        "zone": zone or "UTC, assumed",
        "next_runs": cron.upcoming(times, timezone.now(), NEXT_RUNS),
    }
    if submission.editing and submission.accepted:
        return found | {"changes": manifests.diff(submission.before["spec"], submission.accepted["spec"])}
    return found
