import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Token(models.Model):
    """Only a digest is kept. The secret is 256 random bits, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True, help_text="What it is for.")
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)
    used_at = models.DateTimeField("last used", null=True, editable=False)

    def __str__(self) -> str:
        return f"{self.prefix}…"

    def issue(self) -> str:
        """Saves the token with a new secret, and returns the only copy of that."""
        secret = f"ry_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = secret[:8], _digest(secret)
        self.save()
        return secret

    @classmethod
    def redeem(cls, secret: str) -> User | None:
        token = (
            cls.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
        )
        if token is None:
            return None
        now = timezone.now()
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            cls.objects.filter(id=token.id).update(used_at=now)
        return token.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
