from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.formats import cron
from jobs.formats.cron_words import in_words
from tests.support import recording


def test_every_recorded_line_gives_the_same_times_as_kubernetes():
    lines = recording("cron-times")
    assert len(lines) > 250
    for line in lines:
        if line.get("error"):
            with pytest.raises(ValueError, match=r"\w"):
                cron.parse(line["schedule"])
        else:
            found = cron.upcoming(
                cron.parse(line["schedule"], line["zone"]), datetime.fromisoformat(line["from"]), 5
            )
            assert found == list(map(datetime.fromisoformat, line["next"] or [])), line


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("0 24 * * *", "In the hour field, “24” is outside 0 to 23"),
        ("0 0 * * 7", "day of week field"),
        ("0 0 L * *", "day of month field"),
        ("0 22-2 * * *", "runs backwards"),
        ("0 0 0 * * *", "five fields"),
        ("0 0 30 2 *", "never fires"),
        ("@every 59s", "at most once a minute"),
        ("CRON_TZ=../etc 0 0 * * *", "not a time zone"),
    ],
)
def test_an_unusable_schedule_says_why(schedule, words):
    with pytest.raises(ValueError, match=words):
        cron.usable(schedule)


@pytest.mark.parametrize(
    ("schedule", "words"),
    {
        "* * * * *": "Every minute",
        "*/15 9-17 * * mon-fri": "Every 15 minutes from 09:00 to 17:59 on Monday to Friday",
        "*/45 * * * *": "Every hour at :00 and :45",
        "@hourly": "Every hour",
        "30 */6 * * *": "Every 6 hours at :30",
        "0 2 * * *": "Every day at 02:00",
        "0 9,21 * * sat,sun": "At 09:00 and 21:00 on Sunday and Saturday",
        "0 0 1,15 * 1": "At 00:00 on day 1 and 15 of the month and on every Monday",
        "0 0 1-31 * 1": "Every day at 00:00",
        "@yearly": "At 00:00 on day 1 of the month in January",
        "@every 90m": "Every 1 h 30 m",
    }.items(),
)
def test_in_words(schedule, words):
    assert in_words(cron.parse(schedule)) == words


@given(
    st.sampled_from(["* * * * *", "30 1,2 * * *", "0 0 * * 0", "*/20 23,0 * * *", "@every 7h"]),
    st.sampled_from(["UTC", "America/New_York", "America/Santiago"]),
    st.sampled_from([(3, 7), (4, 4), (9, 5), (10, 31)]),  # Days before the clocks change.
    st.integers(0, 2 * 86400),
)
def test_the_latest_slot_is_the_last_of_all_those_between(schedule, zone, day, seconds):
    times, after = cron.parse(schedule, zone), datetime(2026, *day, tzinfo=UTC)
    slots = list(cron.between(times, after, after + timedelta(seconds=seconds)))
    assert slots == sorted(set(slots))
    assert times.latest(after, after + timedelta(seconds=seconds)) == max(slots, default=None)
    assert in_words(times)
