"""When and how a schedule runs, as the pages, the admin and REST give it."""

from datetime import UTC
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field

from jobs.formats import cron
from jobs.formats.objects import Json
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import Typed, validated
from jobs.kinds.facts import sentence
from jobs.schedules.plan import stamp


def _titled(value: Any) -> Any:
    return value.title() if isinstance(value, str) else value


Words = Annotated[str, AfterValidator(str.strip)]


class Timing(Typed):
    """In an edit, what is left out stays as it is."""

    schedule: Words = Field(default="", description="Five cron fields, `@daily` or `@every 90m`.")
    time_zone: Words = "UTC"
    concurrency_policy: Annotated[Literal["Allow", "Forbid", "Replace"], BeforeValidator(_titled)] = "Allow"
    history_limit: int | None = Field(
        default=None, ge=0, lt=2**31, description="Finished runs left in the cluster."
    )
    deadline: AwareDatetime | None = Field(
        default=None, description="No run starts after it. Not for a plain job."
    )
    suspended: bool = False


def changes_in(given: Json) -> Json:
    """Validated, and spelt as a manifest has them. Raises BadInput."""
    changes = validated(Timing, given).model_dump(exclude_unset=True)
    if deadline := changes.get("deadline"):
        if not 1970 < deadline.year < 9999:
            raise BadInput(Problem("This must be a time in these centuries.", "deadline"))
        changes["deadline"] = stamp(deadline.astimezone(UTC))
    expression, zone = cron.split_zone(changes.get("schedule", ""))
    if zone and changes.get("time_zone", "") not in ("", zone):
        raise BadInput(Problem(f"The schedule itself says {zone}.", "time_zone"))
    return changes | ({"schedule": expression, "time_zone": zone} if zone else {})


def times_of(expression: str, zone: str) -> cron.Cron:
    """Raises BadInput."""
    field = "time_zone"
    try:
        cron.zone_named(zone)
        field = "schedule"
        if zone and cron.split_zone(expression)[1] not in ("", zone):
            raise ValueError("It names two time zones")
        return cron.usable(expression, zone)
    except ValueError as error:
        raise BadInput(Problem(sentence(str(error)), field)) from error
