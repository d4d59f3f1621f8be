import csv
import io
import re
from datetime import timedelta
from html import unescape
from itertools import pairwise

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from hypothesis import given
from hypothesis import strategies as st

from jobs.controllers import retention
from jobs.history.buckets import QUARTER_HOUR, signed_tiling, tiling
from jobs.mirror.store import Complete, Store
from jobs.models import Job, Pod, QueueEntry, Transition, UsageBucket
from tests import builders as make
from tests.history.conftest import START, Run, crashed, holds, stamp

MARCH = {"since": "2026-03-01", "until": "2026-03-31"}
WORKED = {"gpu_hours": 24, "cpu_hours": 7.5, "wait_hours": 2, "preemptions": 1, "preempted_gpu_hours": 16}


def usage(client, **query):
    response = client.get("/api/v1/usage/", MARCH | query)
    assert response.status_code == 200, response.content
    return response.json()


def table(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def worked(run, name="train", job_first=False, **options):
    return run(name, **options).start(1).preempt(3, job_first).start(4).finish(5)


@pytest.mark.parametrize("job_first", [False, True])
def test_the_worked_case_is_the_same_everywhere(run, people, job_first):
    job = worked(run, job_first=job_first).row
    total = usage(people.viewer)["total"]
    assert {name: total[name] for name in WORKED} == WORKED
    assert (total["median_wait_seconds"], total["success_rate"]) == (7200, 1)
    assert people.viewer.get(f"/api/v1/jobs/{job.uid}/").json()["usage"] == WORKED
    (exported,) = table(people.viewer.get("/api/v1/usage/", MARCH | {"format": "csv", "by": "gpu_type"}))
    assert {name: float(exported[name]) for name in WORKED} == WORKED
    assert exported["gpu_type"] == "a100"
    page = people.viewer.get("/usage/", MARCH).text
    assert all(each in page for each in ("<b>24</b>GPU-hours", "<b>2 h</b>of waiting", "<b>1</b>preemption<"))
    assert "24 GPU-hours, 16 of them before 1 preemption" in people.viewer.get(job.get_absolute_url()).text


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("UTC", {"10": 8, "11": 16}),
        ("Asia/Kathmandu", {"11": 24}),
        ("America/Noronha", {"10": 16, "11": 8}),
        ("Atlantic/Cape_Verde", {"10": 16, "11": 8}),
        ("America/Los_Angeles", {"10": 24}),
    ],
)
def test_days_begin_in_the_viewers_zone(run, people, zone, days):
    worked(run)
    steps = usage(people.viewer, time_zone=zone)["steps"]
    assert len(steps) == 31
    assert {step["since"][8:10]: step["gpu_hours"]["speech"] for step in steps if step["gpu_hours"]} == days
    people.viewer.cookies["runyard_zone"] = zone
    page = people.viewer.get("/usage/", {"since": "2026-03-11", "until": "2026-03-11"}).text
    assert f"<b>{days.get('11', 0)}</b>GPU-hours" in page


def test_a_running_job_counts_up_to_now(run, people, clock):
    run().start(1)
    clock.now += timedelta(minutes=90)
    total = usage(people.viewer)["total"]
    assert (total["gpu_hours"], total["finished"], total["median_wait_seconds"]) == (12, 0, None)


def test_only_visible_namespaces_count(run, people):
    worked(run)
    assert usage(people.outsider)["results"] == []
    assert usage(people.outsider, namespace="speech")["total"]["gpu_hours"] == 0


def test_percentiles_and_a_cause_that_is_learnt_late(run, people, feed):
    for hours in range(1, 21):
        run(f"run-{hours}", owner="owner").start(hours).finish(30)
    failed = run("failed").start(21).finish(30, "Failed")
    feed(crashed(failed.job, "worker-3", 30))
    found = usage(people.viewer, by="owner")
    assert (found["total"]["median_wait_seconds"], found["total"]["p95_wait_seconds"]) == (
        11 * 3600,
        20 * 3600,
    )
    assert [(each["name"], each["finished"], each["success_rate"]) for each in found["results"]] == [
        ("owner", 20, 1),
        ("", 1, 0),
    ]
    assert (found["failures_by_cause"], found["failures_by_node"]) == ({"OOMKilled": 1}, {"gpu-7": 1})


def test_every_chart_opens_the_jobs_behind_it(run, people, feed):
    worked(run, "other", owner="owner")
    failed = run("failed").start(1).finish(2, "Failed")
    feed(crashed(failed.job, "worker-3", 2))
    page = people.viewer.get("/usage/", MARCH | {"by": "owner", "time_zone": "Asia/Tokyo"}).text
    opened = {
        title: [job["name"] for job in people.viewer.get(f"/api/v1{unescape(link)}").json()["results"]]
        for link, title in re.findall(r'<a href="([^"]+)"[^>]*><title>([^<]+)', page)
    }
    assert opened == {
        "Mar 11, owner: 24 GPU-hours": ["other"],
        "Mar 11, Not recorded: 8 GPU-hours": ["failed"],
        "owner: 24": ["other"],
        "Not recorded: 8": ["failed"],
        "OOMKilled: 1": ["failed"],
        "gpu-7: 1": ["failed"],
    }


def test_a_chart_says_how_many_groups_there_are_beyond_the_table(run, people, monkeypatch):
    monkeypatch.setattr("dashboard.pages.usage.page.SHOWN_GROUPS", 2)
    monkeypatch.setattr("dashboard.pages.usage.charts.SHOWN_BARS", 1)
    for owner in "abc":
        run(owner, owner=owner).start(1).finish(2)
    assert "The top 1 of 3" in people.viewer.get("/usage/", MARCH | {"by": "owner"}).text


def test_a_resize_leaves_the_past_at_its_old_size(run, people):
    grown = run().start(1)
    grown.job["spec"]["parallelism"] = 2
    grown._send(2, grown.job)
    grown.finish(3)
    assert usage(people.viewer)["total"]["gpu_hours"] == 8 + 16


def test_a_job_that_ended_before_it_was_first_seen_counts(feed, people):
    status = {"startTime": stamp(1), "conditions": [holds("Complete", 4)]}
    feed(make.stored(make.job(gpus=2), creationTimestamp=stamp(0)) | {"status": status})
    total = usage(people.viewer)["total"]
    assert (total["gpu_hours"], total["wait_hours"]) == (6, 1)


def test_a_lost_job_counts_until_it_was_last_seen_and_again_if_it_turns_up(run, people, feed, clock):
    lost = run().start(1)
    clock.now += timedelta(days=3)
    feed.store.complete(Complete("Job.batch", frozenset(), last_seen=START + timedelta(hours=2)))
    total = usage(people.viewer)["total"]
    assert (total["gpu_hours"], total["finished"], total["median_wait_seconds"]) == (8, 1, None)
    lost.finish(5)
    total = usage(people.viewer)["total"]
    assert (total["gpu_hours"], total["finished"], total["succeeded"]) == (32, 1, 1)


def away(job):
    """What it does from now on is seen only by the function returned, which is a relist."""
    feed, job.feed = job.feed, lambda *objects, **options: None

    def relist(hours, started):
        job.feed, feed.store = feed, Store(feed.cluster.id)
        job.job["status"]["startTime"] = stamp(started)
        job._send(hours, job.workload, job.pod, job.job)

    return relist


@pytest.mark.parametrize("left_after", ["start", "preemption"])
def test_the_worked_case_holds_when_runyard_was_away_for_its_end(run, people, left_after):
    job = run().start(1)
    relist = away(job if left_after == "start" else job.preempt(3))
    job.start(4).finish(5).workload["status"]["conditions"].append(holds("Requeued", 3, "Preempted"))
    relist(6, started=4)
    total = usage(people.viewer)["total"]
    assert {name: total[name] for name in WORKED} == WORKED


def test_attempts_before_the_first_sight_are_not_taken_for_waiting(feed, clock, people):
    job = Run(lambda *objects, **options: None, clock).start(1).preempt(3).start(4)
    job.workload["status"]["conditions"].append(holds("Requeued", 3, "Preempted"))
    job.feed = feed
    job._send(5, job.workload, job.pod, job.job)
    total = usage(people.viewer)["total"]
    assert (total["wait_hours"], total["gpu_hours"]) == (1, 8)


def test_pruning_leaves_usage_whole(run, people, feed, clock, settings):
    old, present = worked(run, "old"), worked(run, "present")
    feed(old.job, deleted=True)
    before = usage(people.viewer)
    clock.now += timedelta(days=8)
    retention.prune()
    assert Job.objects.count() == 2
    settings.KEEP_DAYS = 7
    retention.prune()
    assert list(Job.objects.all()) == [present.row]
    assert {*Pod.objects.values_list("job_uid"), *QueueEntry.objects.values_list("job_uid")} == {
        (present.row.uid,)
    }
    assert '<span id="n" class="count">1</span>' in people.viewer.get("/jobs/").text
    assert usage(people.viewer) == before


@pytest.mark.django_db(transaction=True)
def test_history_from_before_usage_was_kept_is_counted(run, people, feed):
    gone = worked(run)
    feed(gone.job, deleted=True)
    transitions = list(Transition.objects.values_list("state", "at"))
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    MigrationExecutor(connection).migrate([("jobs", "0001_initial")])
    MigrationExecutor(connection).migrate(latest)
    assert not UsageBucket.objects.exists()
    store = Store(feed.cluster.id)
    while store.is_behind:
        store.count_older_jobs()
    total = usage(people.viewer)["total"]
    assert {name: total[name] for name in WORKED} == WORKED
    assert list(Transition.objects.values_list("state", "at")) == transitions


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"since": "last week"}, "since"),
        ({"until": "9999-12-31"}, "until"),
        ({"since": "2026-04-01"}, "since"),
        ({"time_zone": "../etc"}, "time_zone"),
        ({"by": "cluster__url"}, "by"),
    ],
)
def test_a_bad_query_names_its_field(people, query, field):
    response = people.viewer.get("/api/v1/usage/", MARCH | query)
    assert (response.status_code, response.json()["problems"][0]["field"]) == (400, field)
    assert people.viewer.get("/usage/", MARCH | query).status_code == 400


quarters = st.integers(1_900_000, 2_000_000).map(lambda count: count * QUARTER_HOUR)


@given(quarters, quarters, quarters)
def test_a_tiling_counts_each_moment_of_its_period_once(start, end, moment):
    start, end = sorted((start, end))
    tiles = tiling(start, end)
    assert all(one.end == other.start for one, other in pairwise(tiles))
    for signed in ([(1, tile) for tile in tiles], signed_tiling(start, end)):
        for each in (moment, start - 1, start, end - 1, end):
            counted = sum(sign for sign, tile in signed if tile.start <= tile.span.floor(each) < tile.end)
            assert counted == (start <= each < end)
