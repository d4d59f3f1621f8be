"""From what the provider says about a person to their account, groups and rights."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.accounts.models import Identity
from dashboard.settings.sign_in import Provider
from jobs.formats.objects import dig
from jobs.models import Grant, Job, JobTemplate, Schedule

Claims = Mapping[str, Any]


class Refused(Exception):
    """Its message is for the person who tried."""


def admit(provider: Provider, claims: Claims) -> User:
    try:
        with transaction.atomic():
            user = _synced(provider, claims)
    except IntegrityError:
        raise Refused("Another sign-in was making this account at the same moment. Try again.") from None
    # Raised after the commit, so that what was taken away stays so.
    if user is None:
        raise Refused(
            "Your organisation knows you, but none of your groups has a role in Runyard. "
            "Ask an administrator for access."
        )
    if not user.is_active:
        raise Refused("Your account in Runyard is deactivated. Ask an administrator.")
    return user


def _synced(provider: Provider, claims: Claims) -> User | None:
    names = _group_names(claims, provider.groups_claim)
    groups = list(Group.objects.filter(name__in=names))
    is_superuser = provider.superuser_group in names
    key = {"issuer": provider.issuer, "subject": claims["sub"]}
    identity = Identity.objects.select_for_update().filter(**key).first()
    if identity is None:
        if not (is_superuser or Grant.objects.filter(group__in=groups).exists()):
            return None
        identity = Identity(user=User.objects.create_user(_free_name(provider, claims)), **key)
    user = identity.user
    user.groups.set(groups)
    if provider.superuser_group and user.is_superuser != is_superuser:
        user.is_superuser = user.is_staff = is_superuser
    if user.has_usable_password():  # A local account that a superuser has linked.
        user.set_unusable_password()
    # Notifications are sent to this address.
    is_unverified = str(claims.get("email_verified")).lower() == "false"
    user.email = "" if is_unverified else _text(claims.get("email"))[:254]
    user.first_name, user.last_name = (
        _text(claims.get(each))[:150] for each in ("given_name", "family_name")
    )
    user.save()
    if not (user.is_superuser or Grant.objects.filter(Q(group__in=groups) | Q(user=user)).exists()):
        user.tokens.all().delete()
        return None
    identity.confirmed_at = timezone.now()
    identity.save()
    return user


def _text(value: object) -> str:
    return value if isinstance(value, str) and value.isprintable() else ""


def _group_names(claims: Claims, claim: str) -> set[str]:
    # A claim's own name can have dots in it, as a URL does.
    value = claims[claim] if claim in claims else dig(dict(claims), *claim.split("."))
    return set(map(_text, value if isinstance(value, list) else [value])) - {""}


def _free_name(provider: Provider, claims: Claims) -> str:
    """Whoever has a name owns whatever carries it, so one that is or was in use gets a suffix."""
    asked = _text(claims.get(provider.username_claim)) or _text(claims.get("email"))
    # ASCII, so that no name merely looks like another.
    name = re.sub(r"[^\w.@+-]+", "-", asked, flags=re.ASCII).strip(".-")[:100] or "user"
    suffix = f"{provider.issuer} {claims['sub']}"
    candidate = name
    while _is_taken(candidate):
        suffix = hashlib.sha256(suffix.encode()).hexdigest()
        candidate = f"{name}-{suffix[:6]}"
    return candidate


def _is_taken(name: str) -> bool:
    return User.objects.filter(username__iexact=name).exists() or any(
        model.objects.filter(owner=name).exists() for model in (Job, Schedule, JobTemplate)
    )
