"""However a long list is read, it has the same rows, and its counts never claim too much."""

import html
import random
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.http import QueryDict

from jobs.browse import conditions, counts, planner, trials
from jobs.browse.filters import JobFilter
from jobs.browse.paging import page_of
from jobs.models import Job
from tests import builders as make
from tests.builders import stored

START = datetime(2026, 1, 1, tzinfo=UTC)
DAY = START + timedelta(days=20)
FILTERS = {
    "": lambda job: True,
    "namespace=nlp&state=failed": lambda job: (job.namespace, job.state) == ("nlp", "Failed"),
    "owner=ada&gpu_type=a100": lambda job: (job.owner, job.gpu_type) == ("ada", "a100"),
    "owner=nobody": lambda job: False,
    "reason=OOMKilled&preempted=true": lambda job: job.reason == "OOMKilled" and job.preemptions,
    "reason=(none)&preempted=false": lambda job: not (job.reason or job.preemptions),
    "schedule=nightly": lambda job: job.schedule_name,
    "since=2026-01-21": lambda job: not job.finished_at or job.finished_at >= DAY,
    "finished_since=2026-01-21": lambda job: job.finished_at and job.finished_at >= DAY,
    "finished_until=2026-01-21": lambda job: job.finished_at and job.finished_at < DAY,
    "search=LLAMA+oomk": lambda job: "llama" in job.name and job.reason == "OOMKilled",
    "search=-1": lambda job: "-1" in job.name,
    'search=a"b*': lambda job: False,
}


@pytest.fixture
def jobs(feed):
    chance = random.Random(1)
    pick = chance.choice
    made = []
    for index in range(60):
        name = f"{pick(['llama', 'clip'])}-{index}"
        job = make.job(name, pick(["nlp", "speech"]), gpus=index % 3, owner=pick(["", "ada", "bo"]))
        made.append(stored(job, conditions=pick([[], ["Complete"], ["Failed"]])))
    feed(*made)
    for job in Job.objects.order_by("id"):
        created = START + timedelta(days=chance.randrange(40))
        Job.objects.filter(id=job.id).update(
            created_at=created,
            finished_at=job.finished_at and created + timedelta(days=chance.randrange(-5, 15)),
            reason=pick(["", "OOMKilled"]),
            gpu_type=pick(["", "a100"]),
            schedule_name=pick(["", "nightly"]),
            preemptions=chance.randrange(3),
        )
    return list(Job.objects.all())


def listed(query, limit):
    found, cursor = [], ""
    while True:
        asked = QueryDict(f"{query}&limit={limit}&cursor={cursor}")
        page = page_of(JobFilter.narrow(Job.objects.all(), asked), asked, JobFilter.ORDERINGS)
        found += page.rows
        if not (cursor := page.next):
            return found


def test_every_plan_finds_the_same_jobs(jobs, monkeypatch):
    orderings = ("-created_at", "name", "-owner", "finished_at")
    queries = {f"{each}&ordering={order}": test for each, test in FILTERS.items() for order in orderings}
    expected = {query: listed(query, 99) for query in queries}
    for query, test in queries.items():
        assert set(expected[query]) == set(filter(test, jobs)), query
    if connection.vendor != "sqlite":
        return
    monkeypatch.setattr(planner, "TRIAL_ROWS", -1000)
    real = trials.on_sqlite
    for walks in (True, False):  # The first trial is always cut short.
        monkeypatch.setattr(trials, "on_sqlite", lambda rows, walks=walks: real(10**6 * (walks and rows > 0)))
        for query in queries:
            assert listed(query, 30) == expected[query], query


@pytest.mark.django_db(transaction=True)
def test_a_trial_ends_quietly_and_leaves_no_limit_behind():
    count = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s) SELECT MAX(i) FROM n"
    )
    trial = trials.on_sqlite(1) if connection.vendor == "sqlite" else trials.on_postgresql(20, walk=False)
    with connection.cursor() as cursor:
        with trial:
            cursor.execute(count, [10**9])
            pytest.fail("It was not cut short.")
        assert cursor.execute(count, [200_000]).fetchone() == (200_000,)


def test_the_index_of_names_follows_the_jobs(jobs):
    if connection.vendor != "sqlite":
        return
    Job.objects.filter(id=jobs[0].id).update(name="whisper")
    Job.objects.filter(name__startswith="llama").delete()
    for word, number in (("hisp", 1), ("llama", 0)):
        (way,) = conditions.narrowings(Job.objects.filter(name__icontains=word).query.where)
        assert way.size(99) == number


def test_a_count_is_exact_or_says_that_there_are_more(jobs, people, monkeypatch):
    monkeypatch.setattr(counts, "MOST", 30)
    tabs = dict(re.findall(r'id="n(\w*)" class="count">([^<]*)', people.admin.get("/jobs/?search=-").text))
    failed, active = sum(job.state == "Failed" for job in jobs), sum(job.is_active for job in jobs)
    assert [tabs[word] for word in ("", "failed", "active")] == ["30+", str(failed), str(active)]
    assert "30+ jobs" in people.admin.get("/admin/jobs/job/?q=-").text
    assert "60 jobs" in people.admin.get("/admin/jobs/job/?kind=Job").text


def test_the_admin_pages_through_every_job(jobs, people):
    first = people.admin.get("/admin/jobs/job/?o=-8.1&kind=Job")
    link = html.unescape(re.search(r'href="([^"]*)">Next<', first.text)[1])
    second = people.admin.get(f"/admin/jobs/job/{link}")
    shown = [*first.context["cl"].result_list, *second.context["cl"].result_list]
    assert (len(shown), set(shown), ">Next<" in second.text) == (60, set(jobs), False)


QUERIES = {
    "/": 19,
    "/jobs/": 11,
    "/jobs/?search=llama&ordering=-gpus": 17,
    "/schedules/": 12,
    "/queues/": 10,
    "/admin/jobs/job/": 9,
    "/admin/jobs/pod/": 7,
    "/api/v1/jobs/": 7,
    "/api/v1/schedules/": 9,
    "/api/v1/queues/": 6,
    "/api/v1/audit/": 6,
}


def test_queries_for_each_list(jobs, feed, people, django_assert_max_num_queries):
    feed(stored(make.cron_job()))
    for url, most in QUERIES.items():
        people.admin.get(url)  # Fills what is remembered.
        with django_assert_max_num_queries(most, info=url):
            assert people.admin.get(url).status_code == 200
