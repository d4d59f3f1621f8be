from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from dashboard.accounts.models import Token
from jobs.management.base import user_named


class Command(BaseCommand):
    help = "Prints a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="", help="what the token is for")

    def handle(self, *args: Any, **options: Any) -> None:
        user = user_named(options["user"])
        if not user.is_active:
            raise CommandError(f"{user} is deactivated, so the token would not work.")
        self.stdout.write(Token(user=user, name=options["name"]).issue())
