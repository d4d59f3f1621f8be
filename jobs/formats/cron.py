"""The cron dialect of Kubernetes and KubeDL. Python's libraries differ from it on ordinary schedules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import cache, lru_cache
from itertools import islice, takewhile
from zoneinfo import ZoneInfo, available_timezones

LONGEST = 500
SHORTEST_GAP = timedelta(minutes=1)
_SEARCHED_YEARS = 5
_DAY = timedelta(days=1)

MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_DESCRIPTORS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_GO_UNITS = {
    "ns": "1e-9",
    "us": "1e-6",
    "µs": "1e-6",
    "\u03bcs": "1e-6",
    "ms": "1e-3",
    "s": "1",
    "m": "60",
    "h": "3600",
}
_GO_PART = re.compile(rf"([0-9]+\.?[0-9]*|\.[0-9]+)({'|'.join(_GO_UNITS)})")


@dataclass(frozen=True)
class _Field:
    name: str
    low: int
    high: int
    words: tuple[str, ...] = ()

    def read(self, text: str) -> tuple[tuple[int, ...], bool]:
        """Its values, and whether it is unrestricted."""
        values, unrestricted = set[int](), False
        for item in filter(None, text.split(",")):
            span, slash, step_text = item.partition("/")
            first, dash, last = span.partition("-")
            step = self._number(step_text, ()) if slash else 1
            if first in ("*", "?"):
                start, end, unrestricted = self.low, self.high, unrestricted or step == 1
            else:
                start = self._number(first, self.words)
                end = self._number(last, self.words) if dash else self.high if slash else start
            if not (self.low <= start <= self.high and end <= self.high):
                raise self._bad(f"“{item}” is outside {self.low} to {self.high}")
            if start > end or not step:
                raise self._bad(f"“{item}” runs backwards" if step else f"“{item}” has a step of 0")
            values.update(range(start, end + 1, step))
        return tuple(sorted(values)), unrestricted

    def _number(self, text: str, words: tuple[str, ...]) -> int:
        names = [word[:3].lower() for word in words]
        if text.lower() in names:
            return self.low + names.index(text.lower())
        if not re.fullmatch(r"\+?[0-9]{1,18}", text):
            raise self._bad(f"“{text}” is not a number" + (f" or a name such as {names[0]}" if names else ""))
        return int(text)

    def _bad(self, why: str) -> ValueError:
        return ValueError(f"In the {self.name} field, {why}")


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, MONTHS),
    _Field("day of week", 0, 6, WEEKDAYS),
)


@dataclass(frozen=True)
class Every:
    """Counted from the previous run, not from the clock."""

    gap: timedelta

    def slots(self, after: datetime) -> Iterator[datetime]:
        slot = after.replace(microsecond=0).astimezone(UTC)
        while True:
            yield (slot := slot + self.gap)

    def latest(self, after: datetime, until: datetime) -> datetime | None:
        after = after.replace(microsecond=0)
        return after + steps * self.gap if (steps := (until - after) // self.gap) > 0 else None


@dataclass(frozen=True)
class Calendar:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    months: tuple[int, ...]
    weekdays: tuple[int, ...]
    either_day: bool  # Both day fields are restricted, and then one match is enough.
    zone: tzinfo

    def slots(self, after: datetime) -> Iterator[datetime]:
        """Strictly after, in UTC. Like the controllers, it gives up after five years without one."""
        local = after.astimezone(self.zone)
        day, last_year = local.date(), local.year + _SEARCHED_YEARS
        while day.year <= last_year:
            for slot in self._on(day, after) if self._includes(day) else ():
                last_year = day.year + _SEARCHED_YEARS
                yield slot
            day += _DAY

    def latest(self, after: datetime, until: datetime) -> datetime | None:
        """The last slot in that span, found without walking through all of it."""
        back = SHORTEST_GAP
        while True:
            start = max(after, until - back)
            found = max(between(self, start, until), default=None)
            if found or start == after:
                return found
            back *= 8

    def _includes(self, day: date) -> bool:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))

    def _on(self, day: date, after: datetime) -> Iterator[datetime]:
        start = datetime.combine(day, time.min, self.zone)
        end = datetime.combine(day, time.max.replace(fold=1), self.zone)
        if start.utcoffset() == end.utcoffset():
            midnight = start.astimezone(UTC)
            hours = (midnight + timedelta(hours=hour) for hour in self.hours)
            due = (
                hour + timedelta(minutes=m)
                for hour in hours
                if after - hour < timedelta(hours=1)
                for m in self.minutes
            )
        else:
            # A time that the clock skips does not fire, and one that it repeats fires twice.
            walls = (
                start.replace(hour=h, minute=m, fold=f)
                for h in self.hours
                for m in self.minutes
                for f in (0, 1)
            )
            real = {
                wall.astimezone(UTC) for wall in walls if wall.astimezone(UTC).astimezone(self.zone) == wall
            }
            due = (slot for slot in sorted(real))
        return (slot for slot in due if slot > after)


Cron = Every | Calendar


def between(cron: Cron, after: datetime, until: datetime) -> Iterator[datetime]:
    return takewhile(lambda slot: slot <= until, cron.slots(after))


def upcoming(cron: Cron, after: datetime, count: int) -> list[datetime]:
    return list(islice(cron.slots(after), count))


def split_zone(schedule: str) -> tuple[str, str]:
    """The schedule without its `CRON_TZ=` prefix, and that zone."""
    if not schedule.startswith(("CRON_TZ=", "TZ=")):
        return schedule, ""
    zone, _, rest = schedule.partition("=")[2].partition(" ")
    return rest.strip(), zone


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


def zone_named(name: str) -> tzinfo:
    if name and name not in zone_names():
        raise ValueError(f"“{name[:60]}” is not a time zone such as UTC or Europe/Paris")
    return ZoneInfo(name) if name else UTC


@lru_cache(maxsize=4096)
def parse(schedule: str, zone: str = "") -> Cron:
    """Exactly as the controllers do. Raises ValueError."""
    if len(schedule) > LONGEST:
        raise ValueError(f"A schedule can be at most {LONGEST} characters")
    schedule, prefixed = split_zone(schedule)
    place = zone_named(prefixed or zone)
    if schedule.startswith("@every "):
        return Every(_go_duration(schedule.removeprefix("@every ")))
    if schedule.startswith("@") and schedule not in _DESCRIPTORS:
        raise ValueError(f"“{schedule}” is not one of {', '.join(_DESCRIPTORS)} or @every 90m")
    texts = _DESCRIPTORS.get(schedule, schedule).split()
    if len(texts) != len(_FIELDS):
        names = ", ".join(field.name for field in _FIELDS)
        raise ValueError(f"A schedule has five fields ({names}), and this has {len(texts)}")
    read = map(_Field.read, _FIELDS, texts, strict=True)
    (minutes, _), (hours, _), (days, any_day), (months, _), (weekdays, any_weekday) = read
    return Calendar(minutes, hours, days, months, weekdays, not (any_day or any_weekday), place)


@lru_cache(maxsize=4096)
def usable(schedule: str, zone: str = "") -> Cron:
    """Also refuses one that never fires, or fires more often than once a minute."""
    cron = parse(schedule, zone)
    if isinstance(cron, Every) and cron.gap < SHORTEST_GAP:
        raise ValueError("A schedule can fire at most once a minute")
    if not upcoming(cron, datetime(2024, 1, 1, tzinfo=UTC), 1):  # Any five years hold every date.
        raise ValueError("This schedule never fires: the calendar has no such day and time")
    return cron


def _go_duration(text: str) -> timedelta:
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    parts = _GO_PART.findall(unsigned)
    seconds = sum(Decimal(number) * Decimal(_GO_UNITS[unit]) for number, unit in parts)
    if unsigned != "0" and (not parts or "".join(map("".join, parts)) != unsigned or seconds > 2**32):
        raise ValueError(f"“{text}” is not a duration such as 90m or 1h30m. The largest unit is h")
    return timedelta(seconds=1 if text.startswith("-") else max(int(seconds), 1))
