import codecs
import csv
import html
import io
import re
import sqlite3
import urllib.request
from contextlib import closing
from datetime import date, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User
from django.db import connection

from dashboard.accounts.models import Token
from jobs.browse import downloads, export, export_batches, export_cells, export_response
from jobs.browse.export_response import csv_response
from jobs.browse.filters import JobFilter
from jobs.models import AuditEntry, Job, PriorityClass
from tests.builders import cluster_queue, cron_job, job, local_queue, stored, workload
from tests.conftest import Feed
from tests.support import broken_off


def table(response):
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return parse(b"".join(response))


def parse(body):
    assert body.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline="")))


def names(response):
    return [row["name"] for row in table(response)]


def through(value):
    return table(csv_response("a.csv", ["value", "other"], [[value, 1]]))[0]["value"]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(export_batches, "BATCH", 2)
    monkeypatch.setattr(export_response, "ROWS_AT_ONCE", 2)


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+1", "-x", "@SUM(A1)", " =1", "\t=", "\uff1d1", "'quoted", "#N/A", "true"),
        *("007", "1e5", "1E-5", "1-2", "mar-1", "2027-01-04", "12:30", "50%", "12345678901234567890"),
    ],
)
def test_text_that_a_spreadsheet_would_run_or_rewrite_is_marked_as_text(text):
    assert through(text).replace("\t'", "\t") == f"'{text}"


@pytest.mark.parametrize("text", ["train-1", "e5", "t5", "may", "0 3 * * *", 'a,"b"\r\nc', "Zoë 训练 🙂"])
def test_other_text_is_left_alone(text):
    assert through(text) == text


def test_no_formula_starts_inside_a_cell_that_excel_splits():
    assert through('a;=1\n@b;"+c') == "a;'=1\n'@b;'\"+c"
    assert len(through("x" * 40_000 + "=1")) == export_cells.LONGEST + 1


def test_numbers_and_times_stay_what_they_are():
    noon = datetime(2027, 1, 4, 13, 0, 0, 5, tzinfo=ZoneInfo("Europe/Paris"))
    values = [-5, 0, 100.0, 1 / 3, None, True, noon, date(2027, 1, 4)]
    shown = ["-5", "0", "100", "0.333333", "", "true", "2027-01-04 12:00:00", "2027-01-04"]
    assert list(map(through, values)) == shown


def test_under_asgi_rows_are_made_only_as_they_are_taken():
    made = count()

    async def take_a_little():
        chunks = aiter(csv_response("a.csv", ["n"], ([next(made)] for _ in range(100_000))))
        await anext(chunks), await anext(chunks)
        await chunks.aclose()

    async_to_sync(take_a_little)()
    assert next(made) <= export_response.ROWS_AT_ONCE


def test_jobs_have_the_filters_order_and_rights_of_the_list(feed, people, small_batches):
    feed(*(stored(job(f"j{n % 3}-{n}", gpus=n % 2, suspend=n > 4)) for n in range(7)))
    feed(stored(job("hidden", "vision")))
    orderings = [f"ordering={sign}{each.lstrip('-')}" for each in JobFilter.ORDERINGS for sign in ("", "-")]
    for query in ["", "state=suspended", "search=j1", "namespace=vision", *orderings]:
        listed = people.viewer.get(f"/api/v1/jobs/?{query}").json()["results"]
        exported = people.viewer.get(f"/api/v1/jobs/?{query}&format=csv&limit=1")
        assert names(exported) == [each["name"] for each in listed], query
    assert names(people.outsider.get("/api/v1/jobs/?format=csv")) == ["hidden"]


@pytest.mark.parametrize("path", ["jobs", "schedules", "queues", "priority-classes", "audit"])
def test_each_list_says_what_rest_says(feed, people, path):
    waiting = stored(job(queue="gpu", suspend=True, gpus=4))
    feed(stored(cluster_queue(used=6)), stored(local_queue()), stored(cron_job()))
    feed(waiting, workload(waiting))
    AuditEntry.about(feed.job(waiting), username="owner", action="cancel", via="api").save()
    PriorityClass.objects.create(
        cluster=feed.cluster, name="low", value=-5, created_at=Job.objects.get().created_at
    )
    listed = people.admin.get(f"/api/v1/{path}/").json()["results"]
    response = people.admin.get(f"/api/v1/{path}/?format=csv", headers={"Accept": "text/csv"})
    assert f'attachment; filename="runyard-{path}-' in response["Content-Disposition"]
    assert listed
    for row, rest in zip(table(response), listed, strict=True):
        for name in row.keys() & rest.keys() - {"quotas"}:
            value = rest[name]
            if value and (name == "at" or name.endswith("_at")):
                value = datetime.fromisoformat(value)
            assert row[name] == through(value), name


def test_a_preempted_job_has_its_hours(feed, people):
    feed(made := stored(job(gpus=8), conditions=["Complete"]))
    row = feed.job(made)
    row.transitions.all().delete()
    life = [
        (0, "Queued", ""),
        (1, "Running", ""),
        (3, "Queued", "Preempted"),
        (4, "Running", ""),
        (5, "Succeeded", ""),
    ]
    for hour, state, reason in life:
        at = row.created_at + timedelta(hours=hour)
        row.transitions.create(state=state, reason=reason, at=at, seen_at=at, gpus=8, cpus=0.5)
    (line,) = table(people.viewer.get("/api/v1/jobs/?format=csv"))
    figures = ["gpu_hours", "cpu_hours", "wait_hours", "preemptions", "preempted_gpu_hours"]
    assert [line[name] for name in figures] == ["24", "1.5", "2", "1", "16"]


def test_errors_are_those_of_the_list(people, client):
    for query, field in [("state=asleep", "state"), ("ordering=colour", "ordering")]:
        response = people.viewer.get(f"/api/v1/jobs/?format=csv&{query}")
        assert (response.status_code, response.json()["problems"][0]["field"]) == (400, field)
    assert client.get("/api/v1/jobs/?format=csv").status_code == 401
    assert people.admin.get("/api/v1/templates/?format=csv").status_code == 404


@pytest.mark.sqlite
def test_a_job_that_changes_meanwhile_comes_once_and_no_read_stays_open(
    transactional_db, feed, people, small_batches
):
    feed(*(stored(job(f"j{n}")) for n in range(9)))
    chunks = iter(people.viewer.get("/api/v1/jobs/?format=csv&ordering=priority"))
    start = next(chunks) + next(chunks)
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0, isolation_level=None)) as other:
        other.execute("UPDATE jobs_job SET priority = CASE name WHEN 'j0' THEN 9 ELSE -9 END")
        assert other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    assert [row["name"] for row in parse(start + b"".join(chunks))] == [f"j{n}" for n in range(9)]


def test_the_real_server_streams_to_a_token(server, feed, people, small_batches, recwarn):
    feed(*(stored(job(f"j{n}")) for n in range(5)))
    headers = {"Authorization": f"Bearer {Token(user=people.viewer.user).issue()}"}
    request = urllib.request.Request(f"http://{server}/api/v1/jobs/?format=csv", headers=headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        assert len(parse(response.read())) == 5
    assert not [each for each in recwarn if "synchronous iterators" in str(each.message)]


def test_an_export_whose_token_goes_is_a_failed_transfer(server, feed, people, small_batches, monkeypatch):
    feed(*(stored(job(f"j{n}")) for n in range(5)))
    headers = {"Authorization": f"Bearer {Token(user=people.viewer.user).issue()}"}

    def batches(rows):
        for batch in export_batches.batches(rows):
            yield batch
            Token.objects.all().delete()

    monkeypatch.setattr(export, "batches", batches)
    monkeypatch.setattr(downloads, "RECHECK_SECONDS", 0)
    _header, row, last = broken_off(f"http://{server}/api/v1/jobs/?format=csv", headers).splitlines(True)
    assert (b'"j4"' in row, last) == (True, downloads.STOPPED)


@pytest.mark.parametrize("via", ["api", "admin"])
def test_an_export_stops_when_a_grant_goes_or_its_user_is_deactivated(
    feed, people, small_batches, monkeypatch, via
):
    monkeypatch.setattr(downloads, "RECHECK_SECONDS", 0)
    feed(*(stored(job(f"j{n}")) for n in range(5)))
    Feed("other")

    def begun(person):
        if via == "api":
            chunks = iter(person.get("/api/v1/jobs/?format=csv&cluster=test"))
        else:
            asked = {"action": "export", "_selected_action": 1, "select_across": 1}
            chunks = iter(person.post("/admin/jobs/job/", asked))
        assert len(parse(next(chunks) + next(chunks))) == 1
        return chunks

    *revoked, unaffected = map(begun, [people.viewer, people.admin, people.owner])
    people.viewer.user.grants.all().delete()
    User.objects.filter(username="admin").update(is_active=False)
    for chunks in revoked:
        assert next(chunks) == downloads.STOPPED
        with pytest.raises(downloads.Revoked):
            next(chunks)
    assert len(b"".join(unaffected).splitlines()) == 4


@pytest.mark.parametrize(("page", "make"), [("jobs", job), ("schedules", cron_job)])
def test_the_link_follows_the_filters_but_not_the_page(feed, people, page, make):
    feed(*(stored(make(name)) for name in ("a-one", "b-one", "c-two")))
    text = people.viewer.get(f"/{page}/?search=one&ordering=name&limit=1").text
    link = html.unescape(re.search(r'id="export"[^>]* href="([^"]+)"', text)[1])
    assert names(people.viewer.get(link)) == ["a-one", "b-one"]


def test_the_admin_exports_only_what_a_viewer_may_see(feed, people):
    feed(stored(job("a")), stored(job("b")), stored(job("hidden", "vision")))
    asked = {
        "action": "export",
        "_selected_action": list(Job.objects.exclude(name="b").values_list("id", flat=True)),
    }
    assert names(people.viewer.post("/admin/jobs/job/", asked)) == ["a"]
    assert names(people.viewer.post("/admin/jobs/job/", asked | {"select_across": 1})) == ["b", "a"]
