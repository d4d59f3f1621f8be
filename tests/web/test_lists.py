"""A query means the same on the page, in the admin and in REST."""

import random

import pytest
from django.core.management import call_command
from django.http import QueryDict
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from jobs.browse.filters import JobFilter
from jobs.browse.paging import page_of
from jobs.mirror.store import Report
from jobs.models import Cluster, Grant, Job, SyncState
from jobs.queues import kueue
from tests import builders as make
from tests.builders import stored

NAMES = {"llama-sft", "llama-eval", "whisper", "nightly-1"}


@pytest.fixture
def jobs(feed):
    schedule, running = stored(make.cron_job()), stored(make.job("whisper", owner="owner"))
    feed(
        schedule,
        running,
        make.pod(running),
        stored(make.job("nightly-1"), by=schedule, conditions=["Complete"]),
    )
    feed(stored(make.pytorch_job("llama-sft", "nlp", queue="gpu"), conditions=["Failed"]))
    feed(stored(make.job("llama-eval", "nlp", queue="gpu", suspend=True)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", NAMES),
        ("namespace=nlp", {"llama-sft", "llama-eval"}),
        ("name=whisper", {"whisper"}),
        ("state=Running", {"whisper"}),
        ("state=queued,failed", {"llama-sft", "llama-eval"}),
        ("state=finished", {"llama-sft", "nightly-1"}),
        ("kind=pytorchjob", {"llama-sft"}),
        ("queue=nlp/gpu&state=active", {"llama-eval"}),
        ("queue=speech/gpu", set()),
        ("owner=owner", {"whisper"}),
        ("search=LLAMA+pytorch", {"llama-sft"}),
        ("search=%25", set()),
        ("schedule=nightly", {"nightly-1"}),
    ],
)
def test_filters(jobs, people, query, expected):
    assert {job["name"] for job in people.admin.get(f"/api/v1/jobs/?{query}").json()["results"]} == expected
    page = people.admin.get(f"/jobs/?{query}").text
    assert {name for name in NAMES if f"{name}</a>" in page} == expected
    if "state" not in query:
        assert f'<span id="n" class="count">{len(expected)}<' in page
    if "schedule" not in query:
        listed = (
            people.admin.get(f"/admin/jobs/job/?{query.replace('search=', 'q=')}").context["cl"].result_list
        )
        assert {job.name for job in listed} == expected


@pytest.mark.parametrize(
    "query", ["state=Runing", "ordering=manifest__body", "limit=0", "limit=x", "cursor=e30", "search=%00"]
)
def test_a_bad_query_is_named_and_lists_nothing(jobs, people, query):
    field = query.partition("=")[0]
    response, page = people.admin.get(f"/api/v1/jobs/?{query}"), people.admin.get(f"/jobs/?{query}")
    assert (response.status_code, response.json()["problems"][0]["field"]) == (400, field)
    assert page.status_code == 400
    assert f"{field}:" in page.text
    assert "whisper" not in page.text


@pytest.mark.parametrize(
    "ordering", [sign + each.lstrip("-") for each in JobFilter.ORDERINGS for sign in ("", "-")]
)
def test_paging_visits_every_row_once_in_both_directions(feed, ordering):
    chance = random.Random(ordering)
    for index in range(23):
        job = make.job(f"job-{index % 9}", gpus=chance.randrange(3), owner=chance.choice(["", "a", "b"]))
        created = f"2027-01-01T10:00:0{chance.randrange(4)}Z"
        feed(stored(job, conditions=chance.choice([[], ["Complete"], ["Failed"]]), creationTimestamp=created))

    def page(cursor="", limit=4):
        return page_of(
            Job.objects.all(),
            QueryDict(f"ordering={ordering}&limit={limit}&cursor={cursor}"),
            JobFilter.ORDERINGS,
        )

    whole, pages = page(limit=99).rows, [page()]
    values = [value for job in whole if (value := getattr(job, ordering.lstrip("-"))) is not None]
    assert (len(whole), values) == (23, sorted(values, reverse=ordering.startswith("-")))
    while pages[-1].next:
        pages.append(page(pages[-1].next))
    assert [job for each in pages for job in each.rows] == whole
    assert [page(each.previous).rows for each in pages[1:]] == [each.rows for each in pages[:-1]]
    assert not pages[0].previous


def test_absurd_input_is_refused(jobs, people):
    cursor = urlsafe_base64_encode(b'["-created_at",false,"0001-01-01T00:00:00+14:00",1]')
    for path in (f"jobs/?cursor={cursor}", "schedules/?suspended=maybe"):
        assert people.admin.get(f"/api/v1/{path}").status_code == 400
    found = [people.admin.get(f"/api/v1/schedules/?suspended={word}").json() for word in ("true", "false")]
    assert [len(each["results"]) for each in found] == [0, 1]
    assert people.admin.post("/api/v1/jobs/bulk/", "[" * 100_000, "application/json").status_code == 400


def test_a_new_job_does_not_shift_the_next_page(jobs, feed, people):
    first = people.admin.get("/api/v1/jobs/?limit=2").json()
    feed(stored(make.job("newest"), creationTimestamp="2027-01-02T00:00:00Z"))
    second = people.admin.get(first["next"]).json()
    assert ({job["name"] for job in first["results"] + second["results"]}, second["next"]) == (NAMES, None)


def test_a_job_has_its_public_fields(jobs, people):
    promised = (
        "uid cluster namespace name api_version kind state reason message queue position priority "
        "priority_class owner gpus created_at started_at finished_at deleted_at"
    )
    assert set(promised.split()) <= set(people.admin.get("/api/v1/jobs/").json()["results"][0])


@pytest.mark.parametrize("url", ["/jobs/", "/api/v1/jobs/", "/admin/jobs/job/"])
def test_queries_do_not_grow_with_the_list(jobs, feed, people, url, django_assert_max_num_queries):
    feed(*(stored(make.job(f"more-{index}", queue="gpu", suspend=True)) for index in range(60)))
    with django_assert_max_num_queries(16):
        assert "more-59" in people.operator.get(url).text


def test_the_five_kinds_of_nothing_each_say_which(feed, people):
    def says(state):
        for kind in (kueue.CLUSTER_QUEUE, kueue.LOCAL_QUEUE):
            feed.store.report(Report(kind.key, state))
        return people.viewer.get("/queues/").text

    assert "Loading queues" in says(SyncState.LOADING)
    assert "Kueue is not installed" in says(SyncState.MISSING)
    assert "does not let Runyard read ClusterQueue, LocalQueue" in says(SyncState.FORBIDDEN)
    assert "No queues." in says(SyncState.SYNCED)
    Cluster.objects.update(trouble="connection refused", trouble_since=timezone.now())
    assert "has not answered" in says(SyncState.SYNCED)
    Grant.objects.all().delete()
    assert "no access yet" in says(SyncState.SYNCED)


def test_the_schema_is_valid_and_lists_every_path(people, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    paths = people.viewer.get("/api/v1/schema/?format=json").json()["paths"]
    assert {"/api/v1/jobs/{uid}/priority/", "/api/v1/schedules/{uid}/resume/", "/api/v1/audit/"} <= set(paths)
    assert "ends in a slash" in people.viewer.post("/api/v1/jobs").json()["detail"]


def test_the_models_have_their_migrations(db):
    call_command("makemigrations", "--check", "--dry-run")
