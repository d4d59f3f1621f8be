"""Geometry for the charts. They carry their own title, legend and colours, so that they can be saved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.text import Truncator

from dashboard.pages.tags import figure
from jobs.browse.usage import Report

# Told apart under the common kinds of colour blindness, on white and on dark.
COLOURS = ("#4c6ef5", "#f08c00", "#12b886", "#cc5de8", "#22b8cf", "#e8590c")
REST = "#98a1ae"
SHOWN_BARS = 10
_LEFT, _WIDTH, _BASE, _HEIGHT = 56, 1030, 300, 210
_BAR_WIDTH, _BAR_PITCH = 270, 26
_STEP_FORMATS = {"hour": "%H:%M", "day": "%b %-d", "week": "%b %-d", "month": "%b %Y", "year": "%Y"}


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    link: str


def columns(report: Report, label: Callable[[str], str], jobs_url: str) -> dict[str, Any]:
    """GPU-hours in each step, stacked by the largest groups."""
    names = [each.name for each in report.groups if each.gpu_hours]
    leading = dict(zip(names, COLOURS, strict=False))
    tick = _round_step(max(sum(step.gpu_hours.values()) for step in report.steps) / 4)
    scale, pitch = _HEIGHT / (4 * tick), _WIDTH / len(report.steps)
    blocks, captions = [], []
    for index, step in enumerate(report.steps):
        when, top = step.since.strftime(_STEP_FORMATS[report.period.step]), float(_BASE)
        stack = [
            (label(name), colour, step.gpu_hours.get(name, 0), report.group(name))
            for name, colour in leading.items()
        ]
        stack.append(
            ("Others", REST, sum(hours for name, hours in step.gpu_hours.items() if name not in leading), {})
        )
        for name, colour, hours, filters in stack:
            top -= hours * scale
            if hours:
                blocks.append(
                    {
                        "x": _LEFT + (index + 0.14) * pitch,
                        "y": top,
                        "height": hours * scale,
                        "colour": colour,
                        "title": f"{when}, {name}: {figure(hours)} GPU-hours",
                        "link": f"{jobs_url}?{report.jobs_query(step, finished=False, **filters)}",
                    }
                )
        if index % math.ceil(len(report.steps) / 13) == 0:
            captions.append((_LEFT + (index + 0.5) * pitch, when))
    legend = [(label(name), colour) for name, colour in leading.items()] + [("Others", REST)] * (
        len(names) > len(leading)
    )
    return {
        "blocks": blocks,
        "width": 0.72 * pitch,
        "captions": captions,
        "ticks": [(_BASE - line * tick * scale, f"{line * tick:,.10g}") for line in range(5)],
        "legend": [
            (16 + place * 158, Truncator(name).chars(20), colour)
            for place, (name, colour) in enumerate(legend)
        ],
    }


def bars(items: Sequence[Bar], total: int) -> dict[str, Any]:
    """`items` are the largest of so many."""
    shown = [each for each in items[:SHOWN_BARS] if each.value]
    return {
        "rows": [
            {
                "y": 62 + index * _BAR_PITCH,
                "width": max(1, each.value / shown[0].value * _BAR_WIDTH),
                "label": each.label,
                "value": figure(each.value),
                "link": each.link,
            }
            for index, each in enumerate(shown)
        ],
        "height": 70 + len(shown) * _BAR_PITCH,
        "of": total if total > SHOWN_BARS else 0,
    }


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least or 1))
    return next(step * power for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if step * power >= least)
