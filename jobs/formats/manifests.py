"""YAML and JSON documents, read as kubectl reads them, within bounds, and with the line of each field."""

import base64
import copy
import difflib
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from jobs.formats import scalars
from jobs.formats.objects import Json, Path, dig, spell
from jobs.formats.problems import BadInput, Problem, TooLarge

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 64
MAX_VALUES = 100_000  # With aliases expanded, as are the characters below.
MAX_CHARACTERS = 2 * MAX_BYTES

_TAG = "tag:yaml.org,2002:"
_MERGE = "<<"


@dataclass(frozen=True)
class Document:
    value: Any
    lines: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def problem(self, message: str, where: str | Path = "") -> Problem:
        """A problem at the line of a field or, if that is missing, of its nearest parent."""
        name = where if isinstance(where, str) else spell(where)
        nearest = dotted(name)
        while nearest and nearest not in self.lines:
            nearest = nearest[: max(nearest.rfind("."), nearest.rfind("["), 0)]
        return Problem(message, name, self.lines.get(nearest))

    def part(self, path: Path) -> Document:
        prefix = f"{spell(path)}."
        lines = {
            name.removeprefix(prefix): line for name, line in self.lines.items() if name.startswith(prefix)
        }
        return Document(dig(self.value, *path), lines, self.warnings)


def dotted(field: str) -> str:
    """A field as `spell` has it. The server writes a map's keys in brackets."""
    return re.sub(r"\[(\D[^\]]*)\]", r".\1", field)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(
            Problem(f"The manifest is {size:,} bytes, and the limit is 1 MiB ({MAX_BYTES:,} bytes).")
        )


def decode(data: bytes) -> str:
    check_size(len(data))
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(Problem("This is not UTF-8 text. Save the file as UTF-8.", line=line)) from error


def load(source: str) -> list[Document]:
    """Every document that is not empty."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    check_size(len(source.encode(errors="replace")))
    if source.lstrip().startswith(("{", "//", "/*")):
        source = _json_as_yaml(source)
    try:
        return list(_Reader(source).documents())
    except yaml.MarkedYAMLError as error:
        raise BadInput(_syntax_problem(error, source)) from error
    except (yaml.YAMLError, UnicodeError) as error:
        bad = yaml.reader.Reader.NON_PRINTABLE.search(source)
        line = source.count("\n", 0, bad.start()) + 1 if bad else None
        raise BadInput(
            Problem("There is a control character that YAML does not allow.", line=line)
        ) from error


def dump(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def diff(before: Any, after: Any) -> str:
    """Unified, with keys sorted so that their order makes no difference."""
    old, new = (
        yaml.dump(each, Dumper=_Dumper, allow_unicode=True, width=1_000_000).splitlines()
        for each in (before, after)
    )
    changed = list(difflib.unified_diff(old, new, n=2, lineterm=""))[3:]
    return "\n".join("  …" if line.startswith("@@") else line for line in changed)


_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_JSON_COMMENT = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_UNLIKE_YAML = re.compile(r"[^\x20-\x7e]|\\u[dD][89abAB]")


def _json_as_yaml(source: str) -> str:
    """JSON is YAML, line for line, but for comments, outer tabs, surrogate pairs and a few raw characters."""

    def respell(string: re.Match[str]) -> str:
        if not _UNLIKE_YAML.search(string[0]):
            return string[0]
        escaped: str = json.loads(string[0]).encode("unicode_escape").decode()
        return '"' + escaped.replace('"', '\\"') + '"'

    bare = _JSON_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), source)
    try:
        json.loads(bare)
    except ValueError, RecursionError:
        return source  # YAML's flow style also starts with a brace.
    return _JSON_STRING.sub(respell, bare).replace("\t", " ")


def _syntax_problem(error: yaml.MarkedYAMLError, source: str) -> Problem:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    message = f"This is not valid YAML or JSON: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    if re.match(r" *\t", "".join(source.split("\n")[line - 1 : line])):
        message += ". Indent with spaces, not tabs"
    return Problem(f"{message}.", line=line)


@dataclass(frozen=True)
class _Anchored:
    value: Any
    values: int
    characters: int
    height: int


class _Reader:
    """Builds values from the parser's events, so that a bound stops it before the work is done."""

    def __init__(self, source: str) -> None:
        self._events = iter(yaml.parse(source, Loader=yaml.CSafeLoader))
        self._anchors: dict[str, _Anchored] = {}
        self._lines: dict[str, int] = {}
        self._warnings: list[str] = []
        self._values = self._characters = self._deepest = 0

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors, self._lines, self._warnings = {}, {}, []
                if (value := self._node(next(self._events), "", 0)) is not None:
                    yield Document(value, self._lines, self._warnings[:20])

    def _node(self, event: Any, path: str, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        self._spend(event, 1, len(path) // 64 + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            value: Any = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(path, depth + 1)
        else:
            value = self._mapping(path, depth + 1)
        if event.anchor:
            size = (self._values - values, self._characters - characters, self._deepest - depth)
            self._anchors[event.anchor] = _Anchored(value, *size)
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: yaml.AliasEvent, depth: int) -> Any:
        if (anchored := self._anchors.get(event.anchor or "")) is None:
            raise _bad(event, f"The alias *{event.anchor} has no complete anchor &{event.anchor} above it.")
        self._spend(event, anchored.values, anchored.characters, depth + anchored.height)
        return copy.deepcopy(anchored.value)  # So that changing one role's template leaves the others alone.

    def _sequence(self, path: str, depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            item_path = f"{path}[{len(items)}]"
            self._lines[item_path] = _line(event)
            items.append(self._node(event, item_path, depth))
        return items

    def _mapping(self, path: str, depth: int) -> Json:
        result: Json = {}
        written: dict[str, int] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = _key(event, self._node(event, path, depth))
            if key == _MERGE and not getattr(event, "style", "quoted"):
                result |= _merged(event, self._node(next(self._events), path, depth))
                continue
            if key in written:
                repeat = f"“{key}” replaces the one on line {written[key]}, as it does with kubectl."
                self._warnings.append(str(Problem(repeat, line=_line(event))))
            key_path = f"{path}.{key}" if path else key
            written[key] = self._lines[key_path] = _line(event)
            result[key] = self._node(next(self._events), key_path, depth)
        return result

    def _spend(self, event: yaml.Event, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise _bad(event, f"The nesting is too deep: the limit is {MAX_DEPTH} levels.")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise _bad(
                event, f"With aliases expanded, this is over the limit of {MAX_VALUES:,} values or 2 MiB."
            )


def _scalar(event: yaml.ScalarEvent) -> scalars.Scalar:
    tag = (event.tag or "").removeprefix(_TAG)
    if tag == "binary":
        try:
            return base64.b64decode(event.value).decode(errors="replace")
        except ValueError as error:
            raise _bad(event, "This !!binary value is not base64.") from error
    if tag not in ("int", "float", "bool", "null") and (tag or event.style):
        return event.value
    value = scalars.resolve(event.value)
    if isinstance(value, float) and not math.isfinite(value):
        raise _bad(event, f"Kubernetes has no number {event.value}. Quote it if it is text.")
    if tag and isinstance(value, str):
        raise _bad(event, f"“{event.value}” is not a valid !!{tag}.")
    return value


def _key(event: yaml.Event, value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise _bad(event, "A key must be text. Is there an unfilled {{ placeholder }} here?")
    return value if isinstance(value, str) else json.dumps(value)


def _merged(event: yaml.Event, value: Any) -> Json:
    sources = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise _bad(event, "Only a map, or a list of maps, can be merged with <<.")
    return {key: item for source in reversed(sources) for key, item in source.items()}


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _bad(event: yaml.Event, message: str) -> BadInput:
    return BadInput(Problem(message, line=_line(event)))


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, value: str) -> yaml.ScalarNode:
    style = "|" if "\n" in value else None if isinstance(scalars.resolve(value), str) else '"'
    return dumper.represent_scalar(f"{_TAG}str", value, style)


_Dumper.add_representer(str, _represent_text)
