"""The queries that go round the ORM must agree with it."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobs import statements
from jobs.controllers.agenda import Agenda, Item
from jobs.models import Job, QueueEntry
from tests import builders as make


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("since", datetime(2026, 3, 1, tzinfo=UTC)),
        ("since", datetime(2026, 3, 1, 0, 0, 0, 120, timezone(timedelta(hours=9)))),
        ("since", None),
        ("message", '["50%s", "\\u0000 é 🙂"]\n'),
        ("queue", "007"),
        ("in_line", False),
        ("flavors", {"gpu": ["a100", 0.1, None]}),
    ],
)
def test_a_value_is_written_and_read_as_the_orm_does(feed, name, value):
    feed(make.workload(make.stored(make.job(queue="gpu"))))
    row = QueueEntry.objects.values().get() | {name: value}
    statements.insert(QueueEntry, tuple(row), [list(row.values())], unique=("id",), replacing=(name,))
    assert QueueEntry.objects.filter(since=row["since"]).values().get() == row
    select = statements.Select(QueueEntry, tuple(row), {"uid": [row["uid"]]})
    assert statements.read(select) == [[list(row.values())]]


def test_objects_that_are_listed_again_unchanged_are_not_written(feed):
    job = make.stored(make.job(queue="gpu", suspend=True))
    objects = make.workload(job), make.pod(job), job
    feed(*objects)
    with CaptureQueriesContext(connection) as queries:
        feed(*objects)
    assert not [each for each in queries if each["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]


@pytest.mark.parametrize("seconds", [-60, 60])
def test_the_agenda_holds_only_what_is_due(feed, seconds):
    feed(make.stored(make.job()))
    Job.objects.update(due_at=datetime.now(UTC) + timedelta(seconds=seconds))
    assert list(filter(Agenda().has, Item)) == ([Item.LIMIT] if seconds < 0 else [])
