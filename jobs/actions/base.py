"""What every action is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Any, ClassVar

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q

from jobs.actions.once import Once
from jobs.cluster import ClusterError
from jobs.formats.problems import BadInput, Problem, TooLarge
from jobs.kinds.facts import sentence
from jobs.models import Access, AuditEntry, Job, Outcome, Queue, Schedule
from jobs.models.access import READ_ONLY

type Subject = Job | Schedule | Queue


@dataclass(frozen=True)
class Actor:
    user: User
    access: Access
    via: str  # "page", "admin" or "api".
    once: Once = field(default_factory=Once)

    @classmethod
    def of(cls, user: Any, via: str) -> Actor:
        return cls(user, Access.of(user), via)

    def within(self, cluster_id: int) -> Actor:
        return replace(self, access=self.access.within(cluster_id))

    def only(self, cluster_name: str) -> Actor:
        return replace(self, access=self.access.only(cluster_name))

    def keyed(self, once: Once) -> Actor:
        return replace(self, once=once)

    @property
    def signature(self) -> dict[str, str]:
        """As an audit entry names them."""
        return {"username": self.user.username, "via": self.via}


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    message: str
    status: int = HTTPStatus.OK
    problems: tuple[Problem, ...] = ()
    created: Job | Schedule | None = None

    @property
    def accepted(self) -> bool:
        return self.outcome not in (Outcome.REFUSED, Outcome.UNKNOWN)


def pending(message: str) -> Result:
    return Result(Outcome.PENDING, message, HTTPStatus.ACCEPTED)


class Refusal(Exception):
    def __init__(
        self, message: str, status: int = HTTPStatus.CONFLICT, problems: Sequence[Problem] = ()
    ) -> None:
        super().__init__(message)
        self.result = Result(Outcome.REFUSED, message, status, tuple(problems))


def forbidden(*problems: Problem) -> Refusal:
    return Refusal("; ".join(map(str, problems)), HTTPStatus.FORBIDDEN, problems)


class Action[Target: Subject](ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    consequence: ClassVar[str]  # Said before acting.
    destructive: ClassVar[bool] = False
    creates: ClassVar[bool] = False  # So that doing it twice is not the same as doing it once.
    in_rows: ClassVar[bool] = True  # Whether a list has room to offer it for each row.
    preposition: ClassVar[str] = ""  # Between the label and what it is done to.
    # Said if the mirror does not soon show the effect.
    unconfirmed: ClassVar[str] = "The cluster accepted it, but it has not taken effect yet."

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = options or {}

    @classmethod
    def why_not_allowed(cls, access: Access, target: Target) -> str:
        return (
            READ_ONLY if access.read_only else cls.why_not_granted(access.within(target.cluster_id), target)
        )

    @classmethod
    def why_not_granted(cls, access: Access, target: Target) -> str:
        """`access` is within the target's cluster, as is the actor that `perform` gets."""
        return access.why_not_act(target.namespace, getattr(target, "owner", ""))

    @classmethod
    def is_offered(cls, target: Target) -> bool:
        return not cls.why_not(target)

    @classmethod
    def caution(cls, access: Access, target: Target) -> str:
        """What to know about this one target before acting."""
        return ""

    @classmethod
    def preview(cls, target: Target) -> str:
        """A diff to show before acting."""
        return ""

    @classmethod
    def why_not(cls, target: Target) -> str:
        """Why it is not worth offering, going by the mirror. `perform` asks the cluster itself."""
        return ""

    @classmethod
    def form(cls, access: Access, targets: Sequence[Target], data: Mapping[str, Any] | None) -> forms.Form:
        """Asks a person for the options."""
        return forms.Form(data)

    @abstractmethod
    def perform(self, actor: Actor, target: Target, entry: AuditEntry) -> Result:
        """May note `before` and `after` on the entry, and raise Refusal, BadInput or ClusterError."""

    def effect(self) -> Q:
        """True of the target's row once the action has taken effect."""
        return Q()


def outcome_of(work: Callable[[], Result]) -> Result:
    try:
        return work()
    except (Refusal, BadInput, ClusterError) as error:
        return result_of(error)


def result_of(error: Refusal | BadInput | ClusterError) -> Result:
    if isinstance(error, Refusal):
        return error.result
    if isinstance(error, ClusterError):
        return _from_cluster(error)
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE if isinstance(error, TooLarge) else HTTPStatus.BAD_REQUEST
    return Result(Outcome.REFUSED, str(error), status, error.problems)


def record(entry: AuditEntry, result: Result) -> None:
    entry.outcome, entry.message = result.outcome, result.message[:2000]
    entry.save()


def _from_cluster(error: ClusterError) -> Result:
    said = sentence(error.message)
    if error.outcome_unknown:
        message = f"The cluster did not confirm this, so check before trying again: {said}"
        return Result(Outcome.UNKNOWN, message, HTTPStatus.BAD_GATEWAY)
    # The cluster's 401 and 403 are about Runyard's credentials, and must not read as the caller's.
    status = {401: HTTPStatus.BAD_GATEWAY, 429: HTTPStatus.SERVICE_UNAVAILABLE}.get(
        error.status, HTTPStatus.CONFLICT
    )
    return Result(Outcome.REFUSED, f"The cluster refused: {said}", status)
