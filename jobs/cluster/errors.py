import re

from jobs.formats.objects import Json, integer, mappings, text
from jobs.kinds.facts import sentence


class ClusterError(Exception):
    """A refusal from the API server, or no answer at all (`status` 0)."""

    def __init__(
        self,
        status: int,
        message: str,
        *,
        reason: str = "",
        causes: tuple[tuple[str, str], ...] = (),
        retry_after: float = 0,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.reason = reason
        self.causes = causes  # (field, message)
        self.retry_after = retry_after

    @classmethod
    def from_status(cls, body: Json, *, status: int = 0, retry_after: float = 0) -> "ClusterError":
        status = status or integer(body, "code")
        return cls(
            status,
            text(body, "message") or f"the API server answered HTTP {status}",
            reason=text(body, "reason"),
            causes=tuple((text(c, "field"), text(c, "message")) for c in mappings(body, "details", "causes")),
            retry_after=retry_after or integer(body, "details", "retryAfterSeconds"),
        )

    @property
    def outcome_unknown(self) -> bool:
        """A write that ended this way may have been applied."""
        return self.status == 0 or self.status >= 500


_UNKNOWN_FIELD = re.compile(r'unknown field "([^"]+)"')
_WRONG_TYPE = re.compile(r"cannot unmarshal (\w+)\b.* into Go struct field \w*\.(\S+) of type (\S+)")
_TYPE_WORDS = {
    "string": "text, so quote it",
    "bool": "true or false",
    "int": "a whole number",
    "[]": "a list",
}


def explain_rejection(error: ClusterError) -> list[tuple[str, str]]:
    """Each field that the server objected to, with why. It names some only in the words of its decoder."""
    if unknown := _UNKNOWN_FIELD.findall(error.message):
        return [
            (field, "There is no such field. Check its spelling and indentation.") for field in unknown[:20]
        ]
    if wrong := _WRONG_TYPE.search(error.message):
        found, field, wanted = wrong.groups()
        words = next((words for start, words in _TYPE_WORDS.items() if wanted.startswith(start)), "a map")
        return [
            (
                field,
                f"Found a {found.replace('bool', 'boolean').replace('array', 'list').replace('object', 'map')}, but this must be {words}.",
            )
        ]
    if error.status == 404 and error.message.startswith("namespaces "):
        return [("metadata.namespace", "This namespace does not exist.")]
    named = [(field, message) for field, message in error.causes if field not in ("", "<nil>")]
    return [(field, sentence(message)) for field, message in named[:20]] or [("", sentence(error.message))]
