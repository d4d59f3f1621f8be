from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from jobs import database
from jobs.cluster import Client
from jobs.management.serving import Serving


class Command(Serving):
    help = "Mirrors clusters and serves the dashboard. With no kubeconfig, it starts a local sandbox."
    name = "up"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--sandbox", action="store_true", help="use the sandbox even if there is a cluster"
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["sandbox"] and (options["kubeconfig"] or options["context"]):
            raise CommandError("--sandbox cannot be combined with --kubeconfig or --context.")
        super().handle(*args, **options)

    def connect(self, options: dict[str, Any], running: ExitStack) -> list[Client]:
        return self._sandbox(running) if options["sandbox"] else super().connect(options, running)

    def without_cluster(self, running: ExitStack) -> list[Client]:
        if database.is_shared():  # A lost mount must not put a toy in the place of an organisation's cluster.
            raise CommandError("No kubeconfig was found. To use the sandbox with PostgreSQL, pass --sandbox.")
        self.say("No kubeconfig was found, so Runyard starts its sandbox.")
        return self._sandbox(running)

    def _sandbox(self, running: ExitStack) -> list[Client]:
        from sandbox import PLATFORM, Sandbox, SandboxError  # With a real cluster it would only take memory.

        try:
            sandbox = running.enter_context(Sandbox(settings.DATA_DIR / "sandbox", progress=self.say))
        except SandboxError as error:
            raise CommandError(str(error)) from error
        self.say("Cluster: the sandbox. Its control plane is real; nodes, Kueue and operators are simulated.")
        self.say(f"For kubectl: export KUBECONFIG={sandbox.kubeconfig}")
        self.platform = PLATFORM
        return [Client(sandbox.client.credentials, before_request=database.release)]
