"""The limits that a job asks for. They live in its annotations, so they hold for any kind."""

from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from jobs.formats.objects import Json, Path, mapping
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import Seconds, Typed, validated
from jobs.kinds.base import OWNER_ANNOTATION, Retries


class Strategy(StrEnum):
    STANDARD = "standard"
    SPOT = "spot"
    FLEX_START = "flex_start"


def _any_spelling(value: Any) -> Any:
    return value.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(value, str) else value


def _not_zero(seconds: int) -> int:
    if not seconds:
        raise ValueError("This must be more than 0. Leave it out for no limit")
    return seconds


class Scheduling(Typed):
    timeout: Annotated[Seconds, AfterValidator(_not_zero)] | None = Field(
        default=None, description="The longest that it may run, over all attempts."
    )
    max_wait_duration: Seconds | None = Field(
        default=None, description="The longest that it may wait to start. 0 waits for ever."
    )
    restart_job_on_worker_restart: bool = False
    disable_retries: bool = Field(default=False, description="Overrides `restart_job_on_worker_restart`.")
    strategy: Annotated[Strategy, BeforeValidator(_any_spelling)] | None = None

    @property
    def retries(self) -> Retries | None:
        """None where the job's own fields decide."""
        if self.disable_retries:
            return Retries.NONE
        return Retries.JOB if self.restart_job_on_worker_restart else None

    def annotations(self) -> dict[str, str]:
        asked = self.model_dump(mode="json", exclude_defaults=True)
        return {_ANNOTATIONS[name]: str(value).lower() for name, value in asked.items()}


_ANNOTATIONS = {name: f"runyard/{name.replace('_', '-')}" for name in Scheduling.model_fields}
NO_LIMITS = Scheduling()


def path_of(limit: str) -> Path:
    return ("metadata", "annotations", _ANNOTATIONS[limit])


def problem(limit: str, message: str) -> Problem:
    return Problem(message, ".".join(map(str, path_of(limit))))


def asked(job: Json) -> Scheduling:
    """Raises BadInput."""
    for key in mapping(job, "metadata", "annotations"):
        if key.startswith("runyard/") and key not in (OWNER_ANNOTATION, *_ANNOTATIONS.values()):
            message = f"There is no such limit. Choose one of: {', '.join(_ANNOTATIONS.values())}."
            raise BadInput(Problem(message, f"metadata.annotations.{key}"))
    return validated(Scheduling, _written(job), lambda why, at: problem(str(at[0]), why))


def in_force(job: Json) -> Scheduling:
    """Leaves out what cannot be read, since the job may have come from kubectl."""
    readable = {}
    for name, value in _written(job).items():
        with suppress(BadInput):
            validated(Scheduling, {name: value})
            readable[name] = value
    return validated(Scheduling, readable) if readable else NO_LIMITS


def _written(job: Json) -> Json:
    annotations = mapping(job, "metadata", "annotations")
    return {name: annotations[key] for name, key in _ANNOTATIONS.items() if key in annotations}
