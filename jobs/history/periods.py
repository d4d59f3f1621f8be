"""Periods as people give them, in their own time zone, and the steps of a chart."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from jobs.formats.problems import BadInput, Problem
from jobs.history.buckets import Span

DEFAULT_DAYS = 30
_YEARS = range(2000, 2101)
_LONGEST_DAYS = {"hour": 2, "day": 45, "week": 190, "month": 1200}


@dataclass(frozen=True)
class Period:
    """In Unix seconds, on quarters of an hour."""

    start: int
    end: int
    zone: ZoneInfo

    def local(self, moment: int) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    @property
    def step(self) -> str:
        days = round((self.end - self.start) / 86400)
        return next((step for step, longest in _LONGEST_DAYS.items() if days <= longest), "year")

    @property
    def edges(self) -> list[int]:
        """Of its steps, with its own start and end."""
        return sorted(
            {self.start, *(edge for edge in self._starts() if self.start < edge < self.end), self.end}
        )

    def _starts(self) -> Iterator[int]:
        first, step = self.local(self.start).date(), self.step
        if step == "hour":
            yield from range(_midnight(first, self.zone), self.end, 3600)
            return
        for number in range((self.local(self.end).date() - first).days + 1):
            day = first + timedelta(number)
            if step == "day" or (day.weekday() == 0 if step == "week" else _opens(day, step)):
                yield _midnight(day, self.zone)


def period_of(since: str, until: str, zone: ZoneInfo, now: datetime) -> Period:
    """Each is a day, which is included, or a time. Raises BadInput."""
    end = Span.QUARTER.ceiling(_moment(until or now.astimezone(zone).date().isoformat(), "until", zone))
    usual = datetime.fromtimestamp(end, zone).date() - timedelta(DEFAULT_DAYS)
    start = Span.QUARTER.floor(_moment(since, "since", zone) if since else _midnight(usual, zone))
    if start >= end:
        raise BadInput(Problem("The period must start before it ends.", "since"))
    return Period(start, end, zone)


def _moment(spelt: str, field: str, zone: ZoneInfo) -> int:
    try:
        moment = datetime.fromisoformat(spelt)
    except ValueError:
        raise BadInput(
            Problem(f"“{spelt[:40]}” is not a day such as 2027-01-31, or an RFC 3339 time.", field)
        ) from None
    if moment.year not in _YEARS:
        raise BadInput(Problem(f"Give a year from {_YEARS[0]} to {_YEARS[-1]}.", field))
    if len(spelt) <= len("2027-01-31"):
        return _midnight(moment.date() + timedelta(field == "until"), zone)
    return int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())


def _midnight(day: date, zone: ZoneInfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp())


def _opens(day: date, step: str) -> bool:
    return day.day == 1 and (step == "month" or day.month == 1)
