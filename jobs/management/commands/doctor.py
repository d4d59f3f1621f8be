import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from jobs.cluster import CredentialsError
from jobs.management.base import add_cluster_arguments, find_credentials
from jobs.management.doctor import cluster, installation
from jobs.management.doctor.findings import Finding, Level


class Command(BaseCommand):
    help = "Reports which kinds are found, which rights are missing and what is misconfigured."
    requires_system_checks: list[str] = []  # They are among its findings.

    def add_arguments(self, parser: CommandParser) -> None:
        add_cluster_arguments(parser)
        parser.add_argument("--strict", action="store_true", help="fail on warnings too")

    def handle(self, *args: Any, **options: Any) -> None:
        self._counts: Counter[Level] = Counter()
        self._report("Installation", installation.examine())
        self._report_clusters(options)
        problems, warnings = self._counts[Level.PROBLEM], self._counts[Level.WARNING]
        summary = f"{problems} problem{pluralize(problems)}, {warnings} warning{pluralize(warnings)}."
        if problems or (warnings and options["strict"]):
            raise CommandError(summary)
        self.stdout.write(summary)

    def _report_clusters(self, options: dict[str, Any]) -> None:
        try:
            clusters = find_credentials(options)
        except CredentialsError as error:
            return self._report("Cluster", [Finding(Level.PROBLEM, str(error))])
        if not clusters:
            nowhere = Finding(Level.WARNING, "No kubeconfig was found, so `up` would start the sandbox.")
            self._report("Cluster", [nowhere])
        servers: set[str] = set()
        for credentials in clusters:
            self._report(f"Cluster, with {credentials}", cluster.examine(credentials, servers))
        return None

    def _report(self, title: str, findings: Iterable[Finding]) -> None:
        self.stdout.write(title)
        for finding in findings:
            self._counts[finding.level] += 1
            self.stdout.write(f"  {finding.level:<8} {' '.join(_without_secrets(finding.message).split())}")
            self.stdout.flush()  # The next may wait for a server that does not answer.
        self.stdout.write("")


def _without_secrets(message: str) -> str:
    return re.sub(r"://\S+@", "://", message)
