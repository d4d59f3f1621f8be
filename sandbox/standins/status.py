"""Times and conditions, as Kubernetes writes them."""

import copy
import time
from typing import Any

from jobs.formats.objects import Json, mapping, mappings, timestamp


def stamp(moment: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if moment is None else moment))


def seconds(value: Any, *path: str | int) -> float:
    """A timestamp in seconds since the epoch, or 0."""
    moment = timestamp(value, *path)
    return moment.timestamp() if moment else 0


def status_of(obj: Json) -> Json:
    return copy.deepcopy(mapping(obj, "status"))


def set_condition(status: Json, type_: str, holds: bool, reason: str = "", message: str = "") -> None:
    status["conditions"] = conditions = mappings(status, "conditions")
    entry = next((item for item in conditions if item.get("type") == type_), None)
    if entry is None:
        conditions.append(entry := {"type": type_})
    if entry.get("status") != str(holds):
        entry.update(status=str(holds), lastTransitionTime=stamp())
    for field, value in (("reason", reason), ("message", message)):
        if value:
            entry[field] = value
        else:
            entry.pop(field, None)


def drop_condition(status: Json, type_: str) -> None:
    status["conditions"] = [item for item in mappings(status, "conditions") if item.get("type") != type_]
