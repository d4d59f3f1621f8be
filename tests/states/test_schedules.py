"""The controller's decisions on a clock of our own, and what is shown of other controllers' slots."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from jobs.browse import demand, runs
from jobs.controllers import slots
from jobs.formats import cron
from jobs.models import Schedule
from jobs.schedules import plan
from tests import builders as make
from tests.builders import stored

START = datetime.fromisoformat(make.CREATED)
HOUR = timedelta(hours=1)


class Hourly:
    def __init__(self, **spec):
        self.object = stored(make.cron(schedule="0 * * * *", **spec), generation=1) | {"status": {}}
        self.started, self.passed = [], []

    def edit(self, **spec):
        self.object["spec"] |= spec
        self.object["metadata"]["generation"] += 1

    def tick(self, hours, busy=False):
        now, due = START + hours * HOUR, plan.due_at(self.object)
        if due and due <= now:
            decided = plan.plan(self.object, now, busy)
            self.object["status"] |= decided.status | {"starting": None}
            self.started += [(decided.start - START) / HOUR] if decided.start else []
            for each in decided.passed:
                between = cron.between(cron.parse(each.schedule or "0 * * * *"), each.after, each.until)
                self.passed += [((slot - START) / HOUR, each.reason) for slot in between]


def test_after_downtime_only_the_latest_slot_runs():
    hourly = Hourly()
    for hours in (0, 1, 1.5, 4.5):
        hourly.tick(hours)
    assert (hourly.started, hourly.passed) == ([1, 4], [(2, plan.NOT_RUNNING), (3, plan.NOT_RUNNING)])


@pytest.mark.parametrize("watched", [True, False])
def test_slots_that_fell_while_suspended_are_not_run(watched):
    hourly = Hourly()
    hourly.tick(0)
    hourly.edit(suspend=True)
    if watched:
        hourly.tick(0.5)
    hourly.edit(suspend=False)
    for hours in (2.5, 3):
        hourly.tick(hours)
    assert (hourly.started, [slot for slot, _ in hourly.passed]) == ([3], [1, 2])


def test_nothing_starts_after_the_deadline_or_for_an_edit():
    hourly = Hourly(deadline=plan.stamp(START + 2 * HOUR))
    for hours in (1, 2, 3):
        hourly.tick(hours)
    assert plan.due_at(hourly.object) is None
    hourly.edit(deadline=None)
    hourly.tick(4.5)
    hourly.edit(schedule="15 * * * *")
    for hours in (5.5, 6.25):
        hourly.tick(hours)
    assert (hourly.started, hourly.passed) == ([1, 2, 6.25], [(5, plan.CHANGED_MEANWHILE)])


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.25, 1, 3]), st.sampled_from(["", "", "switch", "busy"])), max_size=25
    )
)
def test_every_slot_is_started_or_accounted_for_exactly_once(steps):
    hourly, now = Hourly(concurrencyPolicy="Forbid"), 0
    for wait, event in steps:
        now += wait
        if event == "switch":
            hourly.edit(suspend=not hourly.object["spec"].get("suspend"))
        before = len(hourly.started)
        hourly.tick(now, busy=event == "busy")
        assert len(hourly.started) == before or not (event == "busy" or hourly.object["spec"].get("suspend"))
    assert sorted(hourly.started + [slot for slot, _ in hourly.passed]) == list(range(1, int(now) + 1))


def run_at(schedule, moment, minutes=None, conditions=("Complete",)):
    run = stored(
        make.job(f"run-{moment:%d%H}"),
        by=schedule,
        conditions=conditions,
        creationTimestamp=plan.stamp(moment),
    )
    if minutes:
        run["status"] |= {
            "startTime": plan.stamp(moment),
            "completionTime": plan.stamp(moment + timedelta(minutes=minutes)),
        }
    return run


def test_another_controllers_missing_runs_are_noted_with_what_is_known(feed, people, monkeypatch):
    def look(hours, **spec):
        schedule["spec"] |= spec
        feed(schedule)
        monkeypatch.setattr(timezone, "now", lambda: START + hours * HOUR)
        slots.note_gaps()
        return [
            (gap.state, (gap.first - START) / HOUR, gap.slots) for gap in runs.gaps(Schedule.objects.get())
        ]

    schedule = stored(make.cron_job())
    assert look(0.5, schedule="0 * * * *") == []
    feed(run_at(schedule, START + HOUR))
    assert look(1.5) == []
    assert look(2.5) == look(2.6) == [("Missed", 2, 1)]
    assert look(3.5) == [("Missed", 2, 2)]
    assert runs.recent([Schedule.objects.get()])[0].state == "Overdue"
    assert look(4.5, suspend=True)[0] == ("Skipped", 4, 1)
    feed(run_at(schedule, START + 4 * HOUR, conditions=["Failed"]))  # Resuming started it late.
    assert look(4.6, suspend=False) == [("Missed", 2, 2)]
    schedule["status"] = {"lastScheduleTime": plan.stamp(START + 8 * HOUR)}
    feed(run_at(schedule, START + 8 * HOUR))
    assert look(8.5)[0] == ("Unknown", 5, 3)
    counts = runs.tally(Schedule.objects.get())
    assert (runs.success_rate(counts), runs.recent([Schedule.objects.get()])[0].state) == (2 / 3, "Active")


def test_a_viewer_sees_no_environment_however_it_is_misspelt(feed, people):
    schedule = stored(make.cron(run=make.job(env=[{"TOKEN": "hunter2"}, "KEY=hunter2"])))
    feed(schedule)
    shown = people.viewer.get(f"/api/v1/schedules/{make.uid(schedule)}/").text
    assert ("API_KEY" in shown, "hunter2" in shown) == (True, False)


def test_a_schedules_pages_hold_every_run_once(feed, people):
    schedule = stored(make.cron_job())
    made = [run_at(schedule, START + hours * HOUR) for hours in range(60)]
    feed(schedule, *made)
    feed(*made[:55], deleted=True)
    first = people.viewer.get(f"/schedules/{make.uid(schedule)}/").text
    second = people.viewer.get(
        f"/schedules/{make.uid(schedule)}/?" + first.split('rel="next" href="?')[1].split('"')[0]
    ).text
    assert [(first + second).count(f"/jobs/{make.uid(run)}/") for run in made] == [1] * 60
    assert len(runs.recent([Schedule.objects.get()])[0].runs) == runs.RECENT


def test_demand_collides_only_while_runs_overlap(feed):
    def schedule(name, expression, minutes):
        made = stored(make.cron_job(name))
        made["spec"] |= {"schedule": expression, "timeZone": "UTC"}
        feed(made, run_at(made, START, minutes))

    schedule("long", "0 2 * * *", 90)
    schedule("short", "0 3,12 * * *", 45)
    day = demand.next_day(list(Schedule.objects.all()), datetime(2027, 1, 2, 0, 30, tzinfo=UTC))
    assert list(day.collisions()) == [((180, 210), 2)]
    assert sum(day.gpus) == 90 + 2 * 45
