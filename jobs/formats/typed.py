"""Typed values from JSON, with what is wrong said in our own words."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
)

from jobs.formats.durations import parse_duration, spell_duration
from jobs.formats.objects import Path, spell
from jobs.formats.problems import BadInput, Problem
from jobs.formats.quantities import typed_cpu, typed_memory

Memory = Annotated[str, BeforeValidator(typed_memory)]
Cores = Annotated[str, BeforeValidator(typed_cpu)]
Seconds = Annotated[
    int,
    BeforeValidator(parse_duration),
    PlainSerializer(spell_duration),
    WithJsonSchema({"type": "string", "example": "1h30m"}),
]

_WORDING = {
    "extra_forbidden": "There is no such field. Check its spelling.",
    "missing": "This is required.",
    "string_type": "This must be text, so quote it.",
    "int_parsing": "This must be a whole number.",
    "model_type": "This must be a map.",
}


def matching(pattern: str, what: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"“{value[:70]}” is not {what}")
        return value

    return AfterValidator(check)


class Typed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=100_000)


def validated[Model: BaseModel](
    model: type[Model],
    data: Any,
    place: Callable[[str, Path], Problem] = lambda why, at: Problem(why, spell(at)),
) -> Model:
    """Raises BadInput."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        found = error.errors(include_url=False, include_input=False)[:20]
        raise BadInput(
            *(
                place(_words(each["type"], each["msg"]), tuple(s for s in each["loc"] if s != "[key]"))
                for each in found
            )
        ) from error


def _words(type_: str, message: str) -> str:
    words = _WORDING.get(type_) or message.removeprefix("Value error, ").replace("Input should", "This must")
    return words if words.endswith((".", "?")) else f"{words}."
