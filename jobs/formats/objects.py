"""Readers for Kubernetes JSON. A custom resource can hold anything, so a wrong type reads as absent."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]
Path = tuple[str | int, ...]

INT32_MAX = 2**31 - 1


def dig(value: Any, *path: str | int) -> Any:
    return _follow(value, path)


def _follow(value: Any, path: Path) -> Any:
    for step in path:
        if type(value) is dict:  # A missing key is common, and an exception costs ten lookups.
            value = value.get(step)
        elif value is None:
            break
        else:
            try:
                value = value[step]
            except KeyError, IndexError, TypeError:
                return None
    return value


def mapping(value: Any, *path: str | int) -> Json:
    found = _follow(value, path)
    return found if isinstance(found, dict) else {}


def mappings(value: Any, *path: str | int) -> list[Json]:
    found = _follow(value, path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def numbered(value: Any, *path: str | int) -> Iterator[tuple[int, Any]]:
    found = _follow(value, path)
    return enumerate(found if isinstance(found, list) else [])


def text(value: Any, *path: str | int) -> str:
    found = _follow(value, path)
    return found if isinstance(found, str) else ""


def integer(value: Any, *path: str | int, default: int = 0) -> int:
    found = _follow(value, path)
    return max(-INT32_MAX, min(found, INT32_MAX)) if type(found) is int else default


def timestamp(value: Any, *path: str | int) -> datetime | None:
    if not isinstance(found := _follow(value, path), str):
        return None
    try:
        moment = datetime.fromisoformat(found.upper())
        return moment.astimezone(UTC) if moment.tzinfo and 1970 <= moment.year < 9999 else None
    except ValueError:
        return None


def label(obj: Json, key: str) -> str:
    return text(obj, "metadata", "labels", key)


def annotation(obj: Json, key: str) -> str:
    return text(obj, "metadata", "annotations", key)


def nest(path: tuple[str, ...], value: Any) -> Json:
    """The merge patch that sets one field."""
    return {path[0]: nest(path[1:], value) if path[1:] else value}


def put(obj: Json, path: tuple[str, ...], value: Any) -> None:
    """Sets one field, making the maps on the way to it."""
    for step in path[:-1]:
        obj[step] = mapping(obj, step)
        obj = obj[step]
    obj[path[-1]] = value


def walk(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every value inside another, outermost first."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in items:
        yield (*path, step), item
        yield from walk(item, (*path, step))


def spell(path: Path) -> str:
    """A path as Kubernetes writes it: `spec.containers[0].image`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


@dataclass(frozen=True, slots=True)
class Condition:
    holds: bool
    reason: str
    message: str
    since: datetime | None

    def __bool__(self) -> bool:
        return self.holds


ABSENT = Condition(False, "", "", None)


def condition(obj: Json, type_: str) -> Condition:
    """The status condition of a type; it is truthy only when its status is "True"."""
    items = _follow(obj, ("status", "conditions"))
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict) and item.get("type") == type_:
            return Condition(
                holds=item.get("status") == "True",
                reason=text(item, "reason"),
                message=text(item, "message"),
                since=timestamp(item, "lastTransitionTime"),
            )
    return ABSENT


@dataclass(frozen=True, slots=True)
class Owner:
    group: str
    kind: str
    name: str
    uid: str


def controller_of(obj: Json) -> Owner | None:
    for ref in mappings(obj, "metadata", "ownerReferences"):
        if ref.get("controller") is True:
            return Owner(
                group_of(text(ref, "apiVersion")), text(ref, "kind"), text(ref, "name"), text(ref, "uid")
            )
    return None


def reference_to(owner: Json) -> Json:
    """Names an object as the controller of another."""
    named = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **named, "controller": True}


def without_nul(json: bytes) -> bytes:
    """With the replacement character in its place."""
    if rb"\u0000" not in json:
        return json
    return b"\\\\".join(part.replace(rb"\u0000", rb"\ufffd") for part in json.split(b"\\\\"))
