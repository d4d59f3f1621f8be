"""How the lists and maps of a description are typed into text boxes, a line for each item."""

import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from jobs.formats.commands import join_command
from jobs.formats.objects import Json


@dataclass(frozen=True)
class Codec:
    read: Callable[[str], Any]  # May raise ValueError.
    show: Callable[[Any], str]


def _lines(typed: str) -> Iterator[str]:
    stripped = map(str.strip, typed.removeprefix("\ufeff").split("\n"))
    return (line for line in stripped if line and not line.startswith("#"))


def _read_pairs(typed: str) -> dict[str, str]:
    """As in a `.env` file."""
    pairs = {}
    for line in _lines(typed):
        name, equals, value = map(str.strip, line.removeprefix("export ").partition("="))
        if not equals:
            raise ValueError(f"“{line[:60]}” has no =.")
        if name in pairs:
            raise ValueError(f"{name[:60]} is given twice.")
        pairs[name] = _unquoted(value)
    return pairs


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "\"'":
        return value
    try:
        return str(json.loads(value))
    except ValueError:
        return value[1:-1]


def _show_pairs(pairs: Json) -> str:
    def quoted(value: str) -> str:
        survives = value.isprintable() and value == _unquoted(value.strip())
        return value if survives else json.dumps(value, ensure_ascii=False)

    return "\n".join(f"{name}={quoted(value)}" for name, value in pairs.items())


def _read_secrets(typed: str) -> Json:
    """The key is the variable's name, if none is given."""
    split = {name: value.partition("/") for name, value in _read_pairs(typed).items()}
    return {name: {"secret": secret, "key": key or name} for name, (secret, _, key) in split.items()}


def _read_volume(line: str) -> Json:
    claim, _, rest = line.partition(":")
    if not rest:
        raise ValueError(f"“{line[:60]}” is not claim:/path.")
    return {
        "claim": claim.strip(),
        "path": rest.removesuffix(":ro").strip(),
        "read_only": rest.endswith(":ro"),
    }


TEXT = Codec(str.strip, str)
SWITCH = Codec(bool, lambda on: "on" if on else "")
COMMAND = Codec(str.strip, join_command)
ARGUMENTS = Codec(shlex.split, shlex.join)
PAIRS = Codec(_read_pairs, _show_pairs)
SECRETS = Codec(
    _read_secrets,
    lambda found: _show_pairs({name: f"{each['secret']}/{each['key']}" for name, each in found.items()}),
)
VOLUMES = Codec(
    lambda typed: list(map(_read_volume, _lines(typed))),
    lambda found: "\n".join(
        f"{each['claim']}:{each['path']}{':ro' * each.get('read_only', False)}" for each in found
    ),
)
