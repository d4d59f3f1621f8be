from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from jobs.management.base import user_named
from jobs.models import Cluster, Grant, Role


class Command(BaseCommand):
    help = "Gives a user a role in a namespace, in place of any that they were given there."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("role", choices=Role.values)
        parser.add_argument("namespace", help="a namespace, or '*' for all")
        parser.add_argument("--cluster", help="the name of a cluster; by default, all of them")
        parser.add_argument("--max-priority", type=int, help="the highest priority that a member may use")
        parser.add_argument("--allow-privileged", action="store_true", help="allow pods beyond Baseline")

    def handle(self, *args: Any, **options: Any) -> None:
        fields = {name: options[name] for name in ("role", "namespace", "max_priority", "allow_privileged")}
        user = user_named(options["user"])
        grant = Grant(user=user, cluster=_cluster_named(options["cluster"]), **fields)
        try:
            grant.full_clean()
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        with transaction.atomic():
            Grant.objects.filter(user=user, cluster=grant.cluster, namespace=grant.namespace).delete()
            grant.save()
        self.stdout.write(str(grant))


def _cluster_named(name: str | None) -> Cluster | None:
    known = {each.name: each for each in Cluster.objects.filter(configured=True).order_by("name")}
    if name is not None and name not in known:
        raise CommandError(
            f"There is no cluster “{name}”. Runyard mirrors: {', '.join(known) or 'none yet'}."
        )
    return None if name is None else known[name]
