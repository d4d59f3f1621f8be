"""What the commands share."""

from django.contrib.auth.models import User
from django.core.management import CommandError, call_command


def migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False)


def user_named(username: str) -> User:
    migrate()
    try:
        return User.objects.get(username=username)
    except User.DoesNotExist:
        raise CommandError(
            f"There is no user {username}. The first `up` creates admin, who adds others under /admin/."
        ) from None
