from jobs.formats.objects import Json, integer, mappings, text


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
    def from_status(cls, body: Json, *, status: int = 0, retry_after: float = 0) -> ClusterError:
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
