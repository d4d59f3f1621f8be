"""One bar of a job's whole life."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.utils.safestring import SafeString

from dashboard.pages.live_page import element
from jobs.browse.lives import lives
from jobs.browse.timeline import Moment
from jobs.formats.durations import spell_duration
from jobs.history.life import Phase
from jobs.models import Job

_LEAST_PERCENT = 0.3  # So that a short spell in a long life still shows.
_NAMES = {Phase.UNSEEN: ("unseen-time", "Not known")}


def life_bar(job: Job, moments: Sequence[Moment]) -> SafeString:
    life = lives([job])[job.id]
    spells = [spell for spell in life.spells if spell.seconds(life.now)]
    start = spells[0].start if spells else 0
    length = sum(spell.seconds(life.now) for spell in spells) or 1

    def block(name: str, words: str, since: float, seconds: float) -> dict[str, object]:
        width = max(_LEAST_PERCENT, 100 * seconds / length)
        x = min(100 * (since - start) / length, 100 - width)
        return {
            "name": name,
            "title": f"{words} for {spell_duration(round(seconds), ' ')}",
            "x": x,
            "width": width,
        }

    def names(phase: Phase) -> tuple[str, str]:
        return _NAMES.get(phase, (phase.value, phase.capitalize()))

    gaps = [
        (max(start, m.at.timestamp()), m.until.timestamp()) for m in moments if m.type == "gap" and m.until
    ]
    present = life.spells[-1].phase if life.spells and life.spells[-1].end is None else None
    return element(
        "parts/job_life.html",
        life=life,
        blocks=[block(*names(spell.phase), spell.start, spell.seconds(life.now)) for spell in spells],
        gaps=[
            block("away", "Runyard was away", since, min(until, start + length) - since)
            for since, until in gaps
        ],
        phases=[
            # The present phase is given as a start, so that it ticks in the browser.
            (
                *names(phase),
                timedelta(seconds=seconds),
                phase is present and datetime.fromtimestamp(life.now - seconds, UTC),
            )
            for phase in Phase
            if (seconds := life.seconds(phase)) or phase is present
        ],
    )
