import hashlib
import secrets
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import models
from django.utils import timezone


class Identity(models.Model):
    """Who a user is at the OIDC provider. Names and addresses change hands there; a subject never does."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=255, help_text="As in RUNYARD_OIDC_ISSUER, with no final slash.")
    subject = models.CharField(max_length=255, help_text="The provider's sub claim.")
    confirmed_at = models.DateTimeField("last confirmed", default=timezone.now, editable=False)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_subject")]

    def __str__(self) -> str:
        return self.subject

    @property
    def trusted_until(self) -> datetime:
        """A provider does not say when someone leaves, so tokens rely on a recent sign-in."""
        return self.confirmed_at + timedelta(days=settings.OIDC_TOKEN_DAYS)


class Attempt(models.Model):
    """A password that was wrong or is being checked, counted against one allowance."""

    allowance = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"An attempt at {self.at}"


class Token(models.Model):
    """Only a digest is kept. The secret is 256 random bits, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True, help_text="What it is for.")
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField("read-only", default=False, help_text="It can look, but change nothing.")
    expires_at = models.DateTimeField("expires", null=True, blank=True, help_text="If empty, never.")
    created_at = models.DateTimeField("created", auto_now_add=True)
    used_at = models.DateTimeField("last used", null=True, editable=False)

    def __str__(self) -> str:
        return f"{self.prefix}…"

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def paused(self) -> bool:
        return hasattr(self.user, "identity") and self.user.identity.trusted_until <= timezone.now()

    def issue(self, days: int | None = None) -> str:
        """Saves the token with a new secret, and returns the only copy of that."""
        secret = f"ry_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = secret[:8], _digest(secret)
        if days is not None:
            self.expires_at = timezone.now() + timedelta(days=days)
        self.save()
        return secret

    @classmethod
    def redeem(cls, secret: str, writing: bool = False) -> User | None:
        token = (
            cls.objects.select_related("user__identity")
            .filter(digest=_digest(secret), user__is_active=True)
            .first()
        )
        if token is None or token.expired or token.paused:
            return None
        if writing and token.read_only:
            raise PermissionDenied("This token is read-only.")
        now = timezone.now()
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            cls.objects.filter(id=token.id).update(used_at=now)
        return token.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
