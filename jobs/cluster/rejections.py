"""Which fields the API server objected to. Its decoder names them loosely, or not at all."""

import re
from collections.abc import Iterator

from jobs.cluster.errors import ClusterError
from jobs.formats.objects import Json, spell, walk
from jobs.formats.quantities import parse_quantity
from jobs.kinds.facts import sentence

MOST = 20

_UNKNOWN_FIELD = re.compile(r'unknown field "([^"]+)"')
_WRONG_TYPE = re.compile(r"cannot unmarshal (\w+)(?: \S+)? into Go struct field \w*\.(\S+) of type (\S+)")
_FOUND = {"number": (int, float), "bool": (bool,), "string": (str,), "array": (list,), "object": (dict,)}
_WANTED = {
    "string": "text, so quote it",
    "bool": "true or false",
    "int": "a whole number, within range",
    "[]": "a list",
}

Objection = tuple[str, str]  # A field, and why.


def explain_rejection(error: ClusterError, sent: Json) -> list[Objection]:
    if unknown := _UNKNOWN_FIELD.findall(error.message):
        return [
            (field, "There is no such field. Check its spelling and indentation.") for field in unknown[:MOST]
        ]
    if wrong := _WRONG_TYPE.search(error.message):
        return [_wrong_type(sent, *wrong.groups())]
    if "quantit" in error.message and (bad := list(_bad_quantities(sent))):
        return bad[:MOST]
    if error.status == 404 and error.message.startswith("namespaces "):
        return [("metadata.namespace", "This namespace does not exist.")]
    named = [(field, sentence(message)) for field, message in error.causes if field not in ("", "<nil>")]
    return named[:MOST] or [("", sentence(error.message))]


def _wrong_type(sent: Json, found: str, field: str, wanted: str) -> Objection:
    """The decoder leaves out list indexes and map keys, and adds the names of its own structs."""
    steps = [step for step in field.split(".") if step[:1].islower()]
    candidates = (
        spell(path)
        for path, value in walk(sent)
        if type(value) in _FOUND.get(found, ())
        and [step for step in path if isinstance(step, str)][: len(steps)] == steps
    )
    words = next((words for start, words in _WANTED.items() if wanted.startswith(start)), "a map")
    return next(candidates, ".".join(steps)), f"This must be {words}."


def _bad_quantities(sent: Json) -> Iterator[Objection]:
    for path, value in walk(sent):
        if path[-3:-1] in (("resources", "limits"), ("resources", "requests")) or path[-1] == "sizeLimit":
            try:
                parse_quantity(value)
            except ValueError as error:
                yield spell(path), sentence(str(error))
