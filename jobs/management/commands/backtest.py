from typing import Any

from django.core.management import BaseCommand, CommandParser

from jobs.browse.backtest import LEAST_WAIT, backtest
from jobs.formats.durations import spell_duration
from jobs.management.base import migrate
from jobs.models import Access, Cluster


class Command(BaseCommand):
    help = "Scores the likely start times on this installation's own history."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--jobs", type=int, default=5000, help="how many of the latest to use")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        clusters = tuple(Cluster.objects.filter(configured=True).values_list("id", flat=True))
        score = backtest(Access(superuser=True, clusters=clusters), max(options["jobs"], 0))
        self.stdout.write(
            f"{score.jobs:,} jobs waited {LEAST_WAIT} s or more. "
            f"History supported a forecast for {score.forecast:,}."
        )
        if score.forecast:
            ours, median = (spell_duration(round(each), " ") for each in (score.error, score.median_error))
            self.stdout.write(f"Started inside the range: {score.inside:.0%} (the aim is 80%).")
            self.stdout.write(
                f"Mean error: {ours}, against {median} for guessing the median wait (the aim is half)."
            )
