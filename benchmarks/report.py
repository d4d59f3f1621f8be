"""Prints the figures as Markdown tables. Each time is also a multiple of a floor from the same run."""

import statistics
from collections.abc import Mapping, Sequence

from benchmarks import requests


class Table:
    def __init__(self, title: str, floor_name: str, floor: Sequence[float]) -> None:
        print(f"\n| {title} | Median | 95th percentile | Times the floor |\n| --- | --- | --- | --- |")
        self._floor = statistics.median(floor)
        self.row(f"The floor: {floor_name}", floor)

    def row(self, name: str, seconds: Sequence[float]) -> None:
        median = statistics.median(seconds)
        high = _spelt(percentile(seconds, 95)) if len(seconds) > 1 else ""
        print(f"| {name} | {_spelt(median)} | {high} | {median / self._floor:.1f} |", flush=True)

    def requests(self, catalogue: Mapping[str, requests.Request]) -> None:
        for name, request in catalogue.items():
            self.row(name, requests.timed(request))


def percentile(values: Sequence[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def _spelt(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 2 else f"{seconds * 1000:,.{int(seconds < 0.01)}f} ms"
