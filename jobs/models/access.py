"""Who may do what. Every page, socket, admin view and REST call asks an `Access`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, Group, User
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from jobs.kinds.priorities import HIGHEST_USER_PRIORITY
from jobs.models.clusters import Cluster

ALL_NAMESPACES = "*"
READ_ONLY = "This Runyard is read-only, so it changes nothing in any cluster."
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
    cluster = models.ForeignKey(
        Cluster, models.CASCADE, null=True, blank=True, related_name="+", help_text="If empty, all of them."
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
        where = f" on {self.cluster}" if self.cluster else ""
        return f"{self.user or self.group}: {self.role} in {self.namespace}{where}"

    def clean(self) -> None:
        if self.max_priority is not None and self.role != Role.MEMBER:
            raise ValidationError({"max_priority": "Only a member's priority can be limited."})


@dataclass(frozen=True, slots=True)
class Right:
    role: str
    namespace: str
    max_priority: int | None
    allow_privileged: bool
    cluster: int | None = None


@dataclass(frozen=True)
class Access:
    """One person's rights at one moment, as a value: equal ones see equal pages.

    Ask about a namespace `within` its cluster. Over several clusters only grants for all of them count,
    so a question that forgets its cluster can never allow too much.
    """

    username: str = ""
    superuser: bool = False
    rights: frozenset[Right] = frozenset()
    clusters: tuple[int, ...] = ()  # Those that may be seen, unless narrowed to fewer.
    names: tuple[tuple[int, str], ...] = ()  # Of all that may be seen, however it is narrowed.
    read_only: bool = False

    @classmethod
    def of(cls, user: User | AnonymousUser) -> Access:
        return cls.of_users([user.pk]).get(user.pk, cls()) if user.pk else cls()

    @classmethod
    def of_users(cls, ids: Collection[int]) -> dict[int, Access]:
        """Leaves out users who are gone or deactivated."""
        rights = defaultdict(set)
        grants = Grant.objects.filter(models.Q(user__in=ids) | models.Q(group__user__in=ids))
        for user, group_member, *right in grants.values_list("user", "group__user", *Right.__slots__):
            rights[user or group_member].add(Right(*right))
        clusters = dict(Cluster.objects.filter(configured=True).order_by("name").values_list("id", "name"))

        def access(name: str, superuser: bool, granted: set[Right]) -> Access:
            held = frozenset(right for right in granted if right.cluster in (None, *clusters))
            reach = {right.cluster for right in held}
            seen = {id_: each for id_, each in clusters.items() if superuser or reach & {None, id_}}
            return cls(name, superuser, held, tuple(seen), tuple(seen.items()), settings.READ_ONLY)

        users = User.objects.filter(id__in=ids, is_active=True).values_list("id", "username", "is_superuser")
        return {id_: access(name, superuser, rights[id_]) for id_, name, superuser in users}

    def within(self, cluster_id: int) -> Access:
        if self.clusters == (cluster_id,):
            return self
        return replace(self, clusters=(cluster_id,) if cluster_id in self.clusters else ())

    def only(self, name: str) -> Access:
        """Within the cluster of that name, if one is given. One that may not be seen is as good as none."""
        named = tuple(id_ for id_, each in self.names if each == name and id_ in self.clusters)
        return replace(self, clusters=named) if name else self

    @property
    def everywhere(self) -> Access:
        return replace(self, clusters=tuple(id_ for id_, _ in self.names))

    @property
    def as_member(self) -> Access:
        """Without the grants that only let one look."""
        return replace(self, rights=frozenset(right for right in self.rights if right.role != Role.VIEWER))

    @property
    def cluster_id(self) -> int:
        """Of the one that it is narrowed to."""
        (only,) = self.clusters
        return only

    @property
    def choices(self) -> list[str]:
        """The names of the clusters, for someone who has several to tell apart."""
        return [name for _, name in self.names] if len(self.names) > 1 else []

    def label(self, cluster_id: int) -> str:
        """Its name, for someone who has several to tell apart."""
        return dict(self.names).get(cluster_id, "") if len(self.names) > 1 else ""

    @property
    def shared(self) -> Access:
        """The same rights without the name, where the name makes no difference to them."""
        is_member = not self.superuser and any(right.role == Role.MEMBER for right in self.rights)
        return self if is_member else replace(self, username="")

    @property
    def namespaces(self) -> list[str] | None:
        """Those that may be seen in any of its clusters; None means all."""
        named = {right.namespace for right in self.rights if right.cluster in (None, *self.clusters)}
        return None if self.superuser or ALL_NAMESPACES in named else sorted(named)

    @property
    def sees_nothing(self) -> bool:
        return not (self.superuser or self.rights)

    @property
    def submits_somewhere(self) -> bool:
        return not self.why_submits_nowhere

    @property
    def why_submits_nowhere(self) -> str:
        if self.read_only:
            return READ_ONLY
        is_member = self.superuser or any(right.role != Role.VIEWER for right in self.rights)
        return "" if is_member else "You may not submit jobs: that takes the role of member."

    @property
    def submits_in(self) -> list[int]:
        """The clusters with a namespace in which they are more than a viewer."""
        return [id_ for id_ in self.clusters if self.as_member.within(id_).namespaces != []]

    def can_submit(self, namespace: str) -> bool:
        return not self.why_not_submit(namespace)

    def can_see_env(self, namespace: str) -> bool:
        return self.superuser or bool(self._writing(namespace))

    def can_act(self, namespace: str, owner: str) -> bool:
        return not self.why_not_act(namespace, owner)

    def why_not_submit(self, namespace: str) -> str:
        if self.read_only:
            return READ_ONLY
        if settings.NAMESPACES and namespace not in settings.NAMESPACES:
            return f"Runyard does not watch {namespace}, so a job there would never be seen."
        return "" if self.superuser or self._writing(namespace) else f"You may only view {namespace}."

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
            right
            for right in self.rights
            if right.role != Role.VIEWER
            and right.namespace in (namespace, ALL_NAMESPACES)
            and (right.cluster is None or self.clusters == (right.cluster,))
        ]
