"""Who may do what. Every page, socket, admin view and REST call asks an `Access`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from django.contrib.auth.models import AnonymousUser, Group, User
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from jobs.kinds.priorities import HIGHEST_USER_PRIORITY
from jobs.models.clusters import Cluster

ALL_NAMESPACES = "*"
NAMESPACE_PATTERN = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


class Role(models.TextChoices):
    VIEWER = "viewer"
    MEMBER = "member"
    OPERATOR = "operator"


class Grant(models.Model):
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="grants")
    group = models.ForeignKey(Group, models.CASCADE, null=True, blank=True, related_name="grants")
    role = models.CharField(
        max_length=16,
        choices=Role,
        help_text="A viewer looks. A member submits and acts on their own jobs, an operator on anyone's.",
    )
    namespace = models.CharField(
        max_length=63,
        validators=[
            RegexValidator(rf"^(\*|{NAMESPACE_PATTERN})\Z", "Enter a namespace's name, or * for all.")
        ],
        help_text="A namespace, or * for all of them.",
    )
    max_priority = models.IntegerField(
        "highest priority",
        null=True,
        blank=True,
        help_text="For a member. If empty, any class but those that Kubernetes keeps for itself.",
    )
    allow_privileged = models.BooleanField(
        "allow privileged pods",
        default=False,
        help_text="Privileged containers, host paths and host namespaces. These give control of the node.",
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(user__isnull=False, group__isnull=True)
                | models.Q(user__isnull=True, group__isnull=False),
                name="grant_to_user_or_group",
                violation_error_message="Choose either a user or a group.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.user or self.group}: {self.role} in {self.namespace}"

    def clean(self) -> None:
        if self.max_priority is not None and self.role != Role.MEMBER:
            raise ValidationError({"max_priority": "Only a member's priority can be limited."})


@dataclass(frozen=True, slots=True)
class Right:
    role: str
    namespace: str
    max_priority: int | None
    allow_privileged: bool


@dataclass(frozen=True)
class Access:
    """One person's rights at one moment, as a value: equal ones see equal pages."""

    username: str = ""
    superuser: bool = False
    rights: frozenset[Right] = frozenset()
    clusters: tuple[int, ...] = ()

    @classmethod
    def of(cls, user: User | AnonymousUser) -> "Access":
        return cls.of_users([user.pk]).get(user.pk, cls()) if user.pk else cls()

    @classmethod
    def of_users(cls, ids: Collection[int]) -> dict[int, "Access"]:
        """Leaves out users who are gone or deactivated."""
        rights = defaultdict(set)
        grants = Grant.objects.filter(models.Q(user__in=ids) | models.Q(group__user__in=ids))
        for user, group_member, *right in grants.values_list("user", "group__user", *Right.__slots__):
            rights[user or group_member].add(Right(*right))
        clusters = tuple(Cluster.objects.filter(configured=True).order_by("id").values_list("id", flat=True))
        users = User.objects.filter(id__in=ids, is_active=True).values_list("id", "username", "is_superuser")
        return {id_: cls(name, superuser, frozenset(rights[id_]), clusters) for id_, name, superuser in users}

    @property
    def shared(self) -> "Access":
        """The same rights without the name, where the name makes no difference to them."""
        is_member = not self.superuser and any(right.role == Role.MEMBER for right in self.rights)
        return self if is_member else replace(self, username="")

    @property
    def namespaces(self) -> list[str] | None:
        """Those that may be seen; None means all."""
        named = {right.namespace for right in self.rights}
        return None if self.superuser or ALL_NAMESPACES in named else sorted(named)

    @property
    def sees_nothing(self) -> bool:
        return self.namespaces == []

    @property
    def submits_somewhere(self) -> bool:
        return self.superuser or any(right.role != Role.VIEWER for right in self.rights)

    def can_submit(self, namespace: str) -> bool:
        return self.superuser or bool(self._writing(namespace))

    def can_see_env(self, namespace: str) -> bool:
        return self.can_submit(namespace)

    def can_act(self, namespace: str, owner: str) -> bool:
        return not self.why_not_act(namespace, owner)

    def why_not_submit(self, namespace: str) -> str:
        return "" if self.can_submit(namespace) else f"You may only view {namespace}."

    def why_not_act(self, namespace: str, owner: str) -> str:
        if reason := self.why_not_submit(namespace):
            return reason
        if self.operates(namespace) or (owner and owner == self.username):
            return ""
        return f"Only its owner or an operator of {namespace} may do this."

    def can_run_privileged(self, namespace: str) -> bool:
        return self.superuser or any(right.allow_privileged for right in self._writing(namespace))

    def highest_priority(self, namespace: str) -> float:
        if self.operates(namespace):
            return float("inf")
        limits = [right.max_priority for right in self._writing(namespace)]
        return max(
            (HIGHEST_USER_PRIORITY if limit is None else limit for limit in limits), default=float("-inf")
        )

    def operates(self, namespace: str) -> bool:
        return self.superuser or any(right.role == Role.OPERATOR for right in self._writing(namespace))

    def _writing(self, namespace: str) -> list[Right]:
        return [
            r for r in self.rights if r.role != Role.VIEWER and r.namespace in (namespace, ALL_NAMESPACES)
        ]
