"""However a long list is read, it has the same rows, and its counts never claim too much."""

import html
import random
import re
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import QueryDict

from dashboard.pages.live_page import LivePage
from jobs.browse import candidates, cohorts, counts, filters, planner, trials, windows
from jobs.browse.filters import JobFilter
from jobs.browse.paging import in_order, page_of
from jobs.mirror.store import Store
from jobs.models import Access, AuditEntry, Cohort, Grant, Job, Profile
from tests import builders as make
from tests.builders import stored

START = datetime(2026, 1, 1, tzinfo=UTC)
DAY = START + timedelta(days=20)
FILTERS = {
    "": lambda job: True,
    "namespace=nlp&state=failed": lambda job: (job.namespace, job.state) == ("nlp", "Failed"),
    "owner=ada&gpu_type=a100": lambda job: (job.owner, job.gpu_type) == ("ada", "a100"),
    "cluster=elsewhere": lambda job: False,
    "owner=nobody": lambda job: False,
    "reason=OOMKilled&preempted=true": lambda job: job.reason == "OOMKilled" and job.preemptions,
    "reason=(none)&preempted=false": lambda job: not (job.reason or job.preemptions),
    "schedule=nightly": lambda job: job.schedule_name,
    "since=2026-01-21": lambda job: not job.finished_at or job.finished_at >= DAY,
    "finished_since=2026-01-21": lambda job: job.finished_at and job.finished_at >= DAY,
    "finished_until=2026-01-21": lambda job: job.finished_at and job.finished_at < DAY,
    "search=LLAMA+oomk": lambda job: "llama" in job.name and job.reason == "OOMKilled",
    "search=-1": lambda job: "-1" in job.name,
    "until=2026-01-21": lambda job: job.created_at < DAY,
    "node=gpu-7": lambda job: job.failed_node,
    "search=sp": lambda job: job.namespace == "speech",
    "search=cl+ip-": lambda job: "clip" in job.name,
    "search=ad": lambda job: job.owner == "ada" or job.name == "ad",
    'search=a"b*': lambda job: False,
}


@pytest.fixture
def jobs(feed):
    chance = random.Random(1)
    pick = chance.choice
    made = []
    for index in range(60):
        name = f"{pick(['llama', 'clip'])}-{index}" if index else "ad"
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
            started_at=pick([None, created + timedelta(days=chance.randrange(-3, 9))]),
            failed_node=pick(["", "gpu-7"]),
            priority=pick([0, 100]),
        )
    Store(feed.cluster.id).recount_groups()
    return list(Job.objects.order_by("id"))


def listed(query, limit):
    found, cursor = [], ""
    while True:
        asked = QueryDict(f"{query}&limit={limit}&cursor={cursor}")
        page = page_of(JobFilter.narrow(Job.objects.all(), asked), asked, JobFilter.ORDERINGS)
        found += page.rows
        if not (cursor := page.next):
            return found


def test_each_filter_finds_its_jobs(jobs):
    for query, test in FILTERS.items():
        assert set(listed(query, 99)) == set(filter(test, jobs)), query


class CutShort(Exception):
    pass


def test_every_way_finds_the_same_jobs_and_counts(jobs, monkeypatch):
    chance, taken = random.Random(2), Counter()

    def cut_short(*_):
        raise CutShort

    @contextmanager
    def within(milliseconds, may_sort=True):
        with (
            suppress(CutShort),
            nullcontext()
            if not may_sort and chance.random() < 0.3
            else connection.execute_wrapper(cut_short),
        ):
            yield

    def note(execute, sql, *others):
        taken.update(way for way in ("AS cohort", "job_names|ANY\\(ARRAY") if re.search(way, sql))
        return execute(sql, *others)

    monkeypatch.setattr(trials, "within", within)
    monkeypatch.setattr(trials, "MANY_JOBS", 10)
    for _ in range(120):
        tests = {query: FILTERS[query] for query in chance.sample(list(FILTERS), chance.choice((1, 1, 2)))}
        asked = QueryDict("&".join(tests))
        if any(len(values) > 1 for _, values in asked.lists()):
            continue
        order = f"ordering={chance.choice(('', '-'))}{chance.choice(JobFilter.ORDERINGS).lstrip('-')}"
        rows = JobFilter.narrow(Job.objects.all(), asked)
        expected = list(in_order(rows, QueryDict(order), JobFilter.ORDERINGS))
        monkeypatch.setattr(planner, "QUICK", chance.choice((-1, -1, 10)))
        monkeypatch.setattr(planner, "_MOMENT", chance.choice((-100, 0)))
        monkeypatch.setattr(planner, "_MOST_VALUES", chance.choice((1, 20)))
        monkeypatch.setitem(cohorts._FOR_A_COHORT, connection.vendor, chance.choice((0, 0.1, 10)))
        with connection.execute_wrapper(note):
            assert listed(f"{'&'.join(tests)}&{order}", 15) == expected, (*tests, order)
            assert (some := planner.some_states(rows, 20)).total() == min(20, len(expected)), tests
        assert some <= Counter(job.state for job in expected), tests
        assert not expected or cohorts.states(rows) == Counter(job.state for job in expected), tests
    assert len(taken) == 2
    assert min(taken.values()) > 20


def test_a_window_holds_exactly_the_changed_jobs_of_its_page(jobs):
    chance, pages = random.Random(3), []
    for query in (each for each in FILTERS if "cluster" not in each):
        asked = QueryDict(f"{query}&limit=7&ordering={chance.choice(JobFilter.ORDERINGS)}", mutable=True)
        rows = JobFilter.narrow(Job.objects.all(), asked)
        for _ in range(3):
            page = page_of(rows, asked, JobFilter.ORDERINGS)
            pages.append((page, windows.of(page.spanning(rows))))
            asked["cursor"] = page.next
    changed = {job.uid for job in chance.sample(jobs, 40)}
    found = windows.holding([window for _, window in pages] * 2, changed)
    assert found == [changed & {job.uid for job in page.rows} for page, _ in pages] * 2


@pytest.mark.sqlite
def test_a_cohorts_jobs_are_sought_by_all_of_its_values(jobs):
    rows = Job.objects.filter(state__gt="", namespace__lt="z").order_by("state", "created_at", "id")
    way = cohorts.first(rows, 5)
    plan = connection.cursor().execute(f"EXPLAIN QUERY PLAN {way.sql}", way.params).fetchall()
    (step,) = [step for *_, step in plan if "job_by_cohort" in step]
    assert "COVERING" in step
    assert step.count("=?") == len(cohorts.FIELDS)


@pytest.mark.django_db(transaction=True)
def test_an_upgrade_counts_the_cohorts_of_stored_jobs_even_with_absurd_values(jobs, feed):
    long = random.Random(5).randbytes(750).hex()
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    MigrationExecutor(connection).migrate([("jobs", "0005_long_lists")])
    Job.objects.filter(id=jobs[0].id).update(queue=long, reason=long[::-1])
    MigrationExecutor(connection).migrate(latest)
    feed(new := stored(make.job("new", queue=long * 2)))
    assert feed.job(new).queue == long[:253]
    for model in (Profile, Cohort):
        counted = {tuple(row[:-1]): row[-1] for row in model.objects.values_list(*model.BY, "jobs")}
        assert counted == Counter(Job.objects.values_list(*model.BY))


@pytest.mark.django_db(transaction=True)
def test_a_trial_ends_quietly_and_leaves_no_limit_behind(monkeypatch):
    count = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s) SELECT MAX(i) FROM n"
    )
    monkeypatch.setattr(trials, "MANY_JOBS", -2)
    with connection.cursor() as cursor:
        with trials.within(20):
            cursor.execute(count, [10**9])
            pytest.fail("It was not cut short.")
        assert cursor.execute(count, [200_000]).fetchone() == (200_000,)


def test_the_index_of_names_follows_the_jobs(jobs):
    if connection.vendor != "sqlite":
        return
    Job.objects.filter(id=jobs[0].id).update(name="whisper")
    Job.objects.filter(name__startswith="llama").delete()
    for word, number in (("hisp", 1), ("llama", 0)):
        (way,) = candidates.named([word])
        assert way.size(99) == number


def test_a_count_is_exact_or_says_that_there_are_more(jobs, people, monkeypatch):
    monkeypatch.setattr(counts, "MOST", 30)
    assert "59 jobs" in people.admin.get("/admin/jobs/job/?q=-").text
    monkeypatch.setattr(planner, "QUICK", -1)
    tabs = dict(re.findall(r'id="n(\w*)" class="count">([^<]*)', people.admin.get("/jobs/?search=-").text))
    failed, active = sum(job.state == "Failed" for job in jobs[1:]), sum(job.is_active for job in jobs[1:])
    assert [tabs[word] for word in ("", "failed", "active")] == ["30+", str(failed), str(active)]
    assert "30+ jobs" in people.admin.get("/admin/jobs/job/?q=-").text
    assert "60 jobs" in people.admin.get("/admin/jobs/job/?kind=Job").text


def test_with_a_long_history_slow_counts_are_left_to_the_socket(jobs, people, monkeypatch):
    def of_all(url, last=""):
        shown = people.admin.get(url, headers={"HX-Current-URL": last}).text
        return re.search(r'id="n" class="count"([^<]*)', shown)[1]

    monkeypatch.setattr(trials, "MANY_JOBS", 10)
    url = "/jobs/?search=-&state=failed"
    assert of_all("/jobs/?kind=Job") == ">60"
    assert of_all(url) == of_all(url, "http://here/jobs/?search=clip") == ">…"
    assert of_all(url, "http://here/jobs/?search=-&ordering=name") == " hx-preserve>…"
    assert ">59<" in LivePage.at(url, Access.of(User.objects.get(username="admin"))).snapshot().parts["n"]


def test_the_failures_on_a_node_are_found_and_counted_under_any_filter(jobs):
    for query, test in FILTERS.items():
        asked = QueryDict(f"{query}&node=gpu-7")
        expected = Counter(job.state for job in jobs if job.failed_node and test(job))
        rows = JobFilter.narrow(Job.objects.all(), asked)
        assert planner.states(rows) == expected, query
        for order in ("ordering=-gpus", "ordering=finished_at", "ordering=name"):
            in_turn = list(in_order(rows, QueryDict(order), JobFilter.ORDERINGS))
            assert listed(f"{asked.urlencode()}&{order}", 9) == in_turn, (query, order)


def test_the_admin_pages_through_every_job(jobs, people):
    first = people.admin.get("/admin/jobs/job/?o=-8.1&kind=Job")
    link = html.unescape(re.search(r'href="([^"]*)">Next<', first.text)[1])
    second = people.admin.get(f"/admin/jobs/job/{link}")
    shown = [*first.context["cl"].result_list, *second.context["cl"].result_list]
    assert (len(shown), set(shown), ">Next<" in second.text) == (60, set(jobs), False)


def test_the_admin_finds_present_pods_by_words_and_past_ones_by_the_start_of_their_name(
    feed, people, monkeypatch
):
    job = stored(make.job("train"))
    here, gone = (stored(make.pod(job, name=f"train-{each}")) for each in ("here", "gone"))
    feed(job, here, gone)
    feed(gone, deleted=True)
    for few in (0, 2500):
        monkeypatch.setattr(filters, "_FEW", few)
        for words, names in {
            "HERE": ["here"],
            "gone": [],
            "train-g": ["gone"],
            "train": ["gone", "here"],
        }.items():
            shown = people.admin.get("/admin/jobs/pod/", {"q": words}).text
            assert sorted(re.findall(r'<th><a href="[^"]*/change/[^"]*">train-(\w+)', shown)) == names


def test_the_admin_ignores_a_column_that_cannot_be_sorted_by(jobs, people):
    assert people.admin.get("/admin/jobs/job/?o=5").context["cl"].sorted_by == "-created_at"


def test_the_audit_log_offers_no_namespace_of_a_cluster_that_may_not_be_seen(feed, people):
    other = type(feed)("other").cluster
    for cluster, namespace in ((feed.cluster, "granted-space"), (other, "secret-space")):
        AuditEntry.objects.create(cluster=cluster, namespace=namespace)
    User.objects.filter(username="viewer").update(is_staff=True)
    Grant.objects.filter(user__username="viewer").update(namespace="*", cluster=feed.cluster)
    shown = people.viewer.get("/admin/jobs/auditentry/").text
    assert re.findall(r"namespace=(\w+)-space", shown) == ["granted"]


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


def test_a_search_of_the_audit_log_follows_its_entries(feed, people):
    def found(words):
        entries = people.admin.get("/api/v1/audit/", {"search": words}).json()["results"]
        return sorted(entry["name"] for entry in entries)

    for name, message in {"llama-7": 'Said "no" to Ödön.', "clip": "", "gone": "Said so."}.items():
        AuditEntry.objects.create(cluster=feed.cluster, name=name, uid=f"id-{name}", message=message)
    AuditEntry.objects.filter(name="clip").update(message="The quota is used up.", username="ada")
    AuditEntry.objects.filter(name="gone").delete()
    expected = {
        "SAID": ["llama-7"],
        '"no" Ödön -7': ["llama-7"],
        "quota ADA": ["clip"],
        "id-clip": ["clip"],
        "l": ["clip", "llama-7"],
        "quota llama": [],
        "gone": [],
    }
    assert {words: found(words) for words in expected} == expected


def test_the_admin_offers_to_show_all_only_when_some_are_left_out(jobs, people):
    offers = {
        query: "Show all" in people.admin.get(f"/admin/jobs/job/?{query}").text
        for query in ("o=1", "q=clip", "kind=Job")
    }
    assert offers == {"o=1": False, "q=clip": True, "kind=Job": True}
    assert "Show all" not in people.admin.get("/admin/jobs/queue/").text


def test_a_list_with_too_many_parameters_has_no_window(db):
    assert windows.of(Job.objects.filter(namespace__in=[f"team-{n}" for n in range(400)])) is None
    assert windows.of(Job.objects.filter(namespace__in=[f"team-{n}" for n in range(40)]))


def test_a_long_list_that_cannot_match_is_empty(jobs, people, monkeypatch):
    monkeypatch.setattr(trials, "MANY_JOBS", 10)
    Grant.objects.filter(user__username="viewer").delete()
    for order in ("name", "gpus", "finished_at"):
        assert people.viewer.get(f"/api/v1/jobs/?ordering={order}").json()["results"] == []
        assert (
            "No jobs match"
            in people.admin.get(f"/jobs/?cluster=no&search=clip&state=failed&ordering={order}").text
        )
    assert "0 jobs" in people.admin.get(f"/admin/jobs/job/?gpus={10**20}&o=1").text
