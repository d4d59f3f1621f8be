"""What the commands share."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser, call_command

from jobs.cluster import Credentials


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


def add_cluster_arguments(parser: CommandParser) -> None:
    parser.add_argument("--kubeconfig", default="", metavar="FILE")
    parser.add_argument("--context", action="append", default=[], help="give it once for each cluster")


def find_credentials(options: dict[str, Any]) -> list[Credentials]:
    """One for each cluster; none where this machine knows of no cluster. Raises CredentialsError."""
    contexts = dict.fromkeys(options["context"] or settings.CONTEXTS or [""])
    return list(filter(None, (Credentials.find(options["kubeconfig"], context) for context in contexts)))


@contextmanager
def claim_data_dir() -> Iterator[None]:
    with (settings.DATA_DIR / "up.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(
                f"Runyard is already running on {settings.DATA_DIR}. Stop it, or change RUNYARD_DATA_DIR."
            ) from None
        yield
