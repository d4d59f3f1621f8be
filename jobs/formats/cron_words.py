"""A schedule in English. It is made from the parsed values, so it cannot disagree with the times."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby

from jobs.formats.cron import MONTHS, WEEKDAYS, Calendar, Cron, Every
from jobs.formats.durations import spell_duration

_MOST_TIMES = 6


@lru_cache(maxsize=4096)
def in_words(cron: Cron) -> str:
    if isinstance(cron, Every):
        return f"Every {spell_duration(int(cron.gap.total_seconds()), ' ')}"
    # The controllers read a field that is only "," as no value at all.
    has_days = (any if cron.either_day else all)((cron.days, cron.weekdays))
    if not (cron.minutes and cron.hours and cron.months and has_days):
        return "Never"
    days = _days(cron)
    if (
        len(cron.hours) < 24
        and len(cron.hours) * len(cron.minutes) <= _MOST_TIMES
        and not _step(cron.hours, 24)
    ):
        times = _joined([f"{hour:02}:{minute:02}" for hour in cron.hours for minute in cron.minutes])
        return f"At {times} {days}" if days else f"Every day at {times}"
    return f"{_within_a_day(cron)} {days}".strip()


def _within_a_day(cron: Calendar) -> str:
    minutes, hours = _step(cron.minutes, 60), _step(cron.hours, 24)
    past = "" if cron.minutes == (0,) else f" at {_joined([f':{minute:02}' for minute in cron.minutes])}"
    if hours and not minutes:
        return f"{_every(hours, 'hour')}{past}"
    if not minutes:
        return f"Every hour{past} from {_spans(cron.hours, lambda hour: f'{hour:02}:{cron.minutes[0]:02}')}"
    spans = [f"{run[0]:02}:00 to {run[-1]:02}:59" for run in _runs(cron.hours)]
    return _every(minutes, "minute") + ("" if hours == 1 else f" from {_joined(spans)}")


def _days(cron: Calendar) -> str:
    limits = [len(cron.days) < 31, len(cron.weekdays) < 7]
    dates = f"day {_spans(cron.days, str)} of the month"
    weekdays = _spans(cron.weekdays, WEEKDAYS.__getitem__)
    if not (cron.days and cron.weekdays):
        days = f"on {dates if cron.days else weekdays}"
    elif all(limits):
        days = f"on {dates} and on every {weekdays}" if cron.either_day else f"on {dates} if it is {weekdays}"
    else:
        days = "" if cron.either_day or not any(limits) else f"on {dates if limits[0] else weekdays}"
    if len(cron.months) == 12:
        return days
    return f"{days or 'every day'} in {_spans(cron.months, lambda month: MONTHS[month - 1])}"


def _step(values: tuple[int, ...], cycle: int) -> int:
    """Their gap, if they are spread evenly round the cycle from 0."""
    gap = values[1] if len(values) > 2 or values == (0, 30) else 0  # Two hours read better as two times.
    return gap if gap and not cycle % gap and values == tuple(range(0, cycle, gap)) else 0


def _every(step: int, unit: str) -> str:
    return f"Every {unit}" if step == 1 else f"Every {step} {unit}s"


def _runs(values: Sequence[int]) -> list[list[int]]:
    return [
        [value for _, value in run] for _, run in groupby(enumerate(values), lambda each: each[1] - each[0])
    ]


def _spans(values: Sequence[int], name: Callable[[int], str]) -> str:
    words: list[str] = []
    for run in _runs(values):
        words += [f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return _joined(words)


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
