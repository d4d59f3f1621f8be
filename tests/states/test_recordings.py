"""What the real controllers emitted must give the state that a person would see."""

import random
from collections import Counter, defaultdict
from itertools import chain

import pytest

from jobs.kinds.registry import key_of
from jobs.mirror.store import Report
from jobs.models import Cohort, Job, Profile, Schedule, SyncState, Tally, Transition
from jobs.queues import kueue
from tests.support import recording

RECORDINGS = [
    "lifecycle",
    "priority",
    "stuck",
    "pytorchjob",
    "tfjob",
    "mpijob",
    "jobset",
    "kubedl-cron",
    "cronjob",
]


def by_kind(events):
    streams = defaultdict(list)
    for event in events:
        streams[key_of(event[0])].append(event)
    return [streams[key] for key in sorted(streams)]


def shuffled(seed):
    def interleave(events):
        streams = by_kind(events)
        turns = [stream for stream in map(iter, streams) for _ in range(stream.__length_hint__())]
        random.Random(seed).shuffle(turns)
        return [next(stream) for stream in turns]

    return interleave


# Each kind has a watch of its own, so only the order within a kind is kept.
ORDERS = {
    "as recorded": list,
    "kind by kind": lambda events: list(chain(*by_kind(events))),
    "kinds reversed": lambda events: list(chain(*by_kind(events)[::-1])),
    "shuffled": shuffled(1),
    "shuffled again": shuffled(2),
}


def replay(feed, name, order=list, one_at_a_time=False):
    """Yields what is expected at each checkpoint."""
    feed.store.report(Report(kueue.WORKLOAD.key, SyncState.SYNCED))
    waiting = []
    for line in recording(name):
        if "object" in line:
            waiting.append((line["object"], line["type"] == "DELETED"))
        elif "expect" in line:
            events = order(waiting)
            for batch in ([event] for event in events) if one_at_a_time else [events]:
                feed.events(batch)
            waiting = []
            yield line["expect"]


def newest_states():
    return dict(Job.objects.order_by("created_at", "id").values_list("name", "state"))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", RECORDINGS)
def test_every_checkpoint_has_its_state(feed, name, order):
    checked = 0
    for expected in replay(feed, name, ORDERS[order]):
        states = newest_states()
        assert {job: states.get(job) for job in expected} == expected
        checked += len(expected)
    assert checked
    assert not Transition.objects.filter(message__contains="was away").exists()
    for model in (Tally, Profile, Cohort):
        tallied = Counter({tuple(row[:-1]): row[-1] for row in model.objects.values_list(*model.BY, "jobs")})
        assert tallied == Counter(Job.objects.values_list(*model.BY))


@pytest.mark.parametrize("name", ["lifecycle", "mpijob"])
def test_batching_loses_no_transition(feed, name):
    alone = type(feed)("one at a time")
    list(replay(feed, name))
    list(replay(alone, name, one_at_a_time=True))

    def history(cluster):
        return list(
            Transition.objects.filter(job__cluster=cluster)
            .order_by("job__uid", "id")
            .values_list("job__uid", "state")
        )

    assert history(feed.cluster) == history(alone.cluster)
    assert len(history(feed.cluster)) > 2 * Job.objects.filter(cluster=feed.cluster).count()


@pytest.mark.parametrize("name", ["kubedl-cron", "cronjob"])
def test_runs_are_linked_to_their_schedule(feed, name):
    list(replay(feed, name))
    linked = sum(schedule.runs().count() for schedule in Schedule.objects.all())
    assert linked >= 5
    assert linked == Job.objects.exclude(schedule_uid="").count()


def test_reasons_name_the_cause(feed):
    seen = set()
    for name in ("stuck", "priority", "pytorchjob"):
        for _ in replay(feed, name):
            seen.update(Job.objects.values_list("state", "reason"))
    assert seen >= {
        ("Queued", "WaitingForQuota"),
        ("Queued", "ExceedsQuota"),
        ("Queued", "QueueMissing"),
        ("Queued", "UnknownPriorityClass"),
        ("Queued", "Preempted"),
        ("Pending", "Unschedulable"),
        ("Failed", "OOMKilled"),
    }
