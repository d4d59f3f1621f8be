from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from jobs.cluster import Client, ClusterError, Credentials, CredentialsError, crons
from jobs.schedules.crd import NAME, Runner


class Command(BaseCommand):
    help = "Installs Runyard's CRD for Cron, so that Runyard runs schedules of any kind of job."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--kubeconfig", default="", metavar="FILE")
        parser.add_argument("--context", default="")

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.READ_ONLY:
            raise CommandError("RUNYARD_READ_ONLY is set, so nothing was installed.")
        try:
            if not (credentials := Credentials.find(options["kubeconfig"], options["context"])):
                raise CommandError("No kubeconfig was found. The sandbox has the CRD already.")
            before = crons.install(Client(credentials))
        except (CredentialsError, ClusterError) as error:
            raise CommandError(f"Cannot install {NAME}: {error}") from error
        if before not in (Runner.NONE, Runner.RUNYARD):
            raise CommandError(
                f"Another {NAME} is installed, probably by {before}, so nothing was changed. "
                "Runyard shows and controls its Crons, and leaves running them to it."
            )
        self.stdout.write(f"{'Updated' if before else 'Installed'} {NAME}, with {credentials}.")
