from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from dashboard.accounts.models import Token
from jobs.management.base import user_named

MOST_DAYS = 3650


class Command(BaseCommand):
    help = "Prints a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="", help="what the token is for")
        parser.add_argument("--days", type=int, help="how long it works; by default, for ever")
        parser.add_argument("--read-only", action="store_true", help="it can look, but change nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        user = user_named(options["user"])
        if not user.is_active:
            raise CommandError(f"{user} is deactivated, so the token would not work.")
        if options["days"] is not None and not 1 <= options["days"] <= MOST_DAYS:
            raise CommandError(f"--days must be from 1 to {MOST_DAYS}.")
        token = Token(user=user, name=options["name"], read_only=options["read_only"])
        if token.paused:
            raise CommandError(f"{user} has not signed in lately, so the token would not work.")
        try:
            token.clean_fields(exclude=["prefix", "digest", "used_at"])
        except ValidationError as error:
            raise CommandError(f"--name: {' '.join(error.messages)}") from error
        self.stdout.write(token.issue(options["days"]))
