"""Every request of the matrix, with something odd in its path, its query or its body."""

import json
import random
import re
import traceback
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import pytest
from django.contrib import admin
from django.utils.http import urlsafe_base64_encode

from jobs.browse import filters
from jobs.browse.usage import UsageQuery
from jobs.formats.objects import walk
from tests import builders as make
from tests.proof.effort import LONG
from tests.proof.matrix import ADMIN, BODIES, PAGES, REST, cases

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse")

WORDS = [
    *(
        "\x00",
        "a\x00b",
        "\ud800",
        "9" * 19,
        "9" * 30,
        "9" * 5000,
        "-1",
        "0",
        "",
        " ",
        "²",
        "NaN",
        "1e999",
        "a\r\nb",
    ),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "../..", "%", "{", "💥"),
    *(
        urlsafe_base64_encode(json.dumps(each).encode())
        for each in (["name", 0, "\x00", 1], ["name", 0, "", 1e30])
    ),
]
VALUES = [*WORDS, None, True, -1, 10**30, 1.5, [], [None], ["\x00"], {}, {"\x00": "\ud800"}]
_FILTERS = (filters.JobFilter, filters.ScheduleFilter, filters.AuditFilter, UsageQuery)
NAMES = sorted(
    {name for each in _FILTERS for name in each.base_filters}
    | {
        "cursor",
        "limit",
        "ordering",
        "position",
        "pod",
        "container",
        "lines",
        "after",
        "time_zone",
        "tab",
        "next",
    }
    | {"rerun", "edit", "template", "dry_run", "destination"}
)
ADMIN_NAMES = ["q", "o", "p", "id", "id__in", "id__gt", "_to_field", "_changelist_filters", "cluster"]
FORM, JSON = "application/x-www-form-urlencoded", "application/json"


def encoded(pairs):
    return urlencode(pairs, errors="surrogatepass")


def admin_names(path):
    for model, model_admin in admin.site._registry.items():
        if path == f"/admin/{model._meta.app_label}/{model._meta.model_name}/":
            return ADMIN_NAMES + [getattr(each, "parameter_name", each) for each in model_admin.list_filter]
    return ADMIN_NAMES


def damaged(case, chance):
    """The path, body and content type of a request that is right but for one thing."""
    path, query = urlsplit(case.path).path, dict(parse_qsl(urlsplit(case.path).query))
    body = json.loads(json.dumps(BODIES[case.body])) if case.body in BODIES else dict(parse_qsl(case.body))
    ids = list(re.finditer(r"(?<=/)(\d+|[-0-9a-f]{36})(?=/)", path))
    place, word = (
        chance.choice(["query", *["path"] * len(ids), *["body"] * 3 * bool(body)]),
        chance.choice(WORDS),
    )
    if place == "path":
        path = path.replace(f"/{ids[0][0]}/", f"/{quote(word, errors='surrogatepass')}/")
    elif place == "query":
        names = admin_names(path) if path.startswith("/admin/") else NAMES
        query[chance.choice(chance.choice([names, list(query) or names]))] = word
    else:
        (*way, last), inner = chance.choice([each for each, _ in walk(body)]), body
        for step in way:
            inner = inner[step]
        inner[last] = chance.choice(VALUES) if case.body in BODIES else word
    sent = (json.dumps(body), JSON) if case.body in BODIES else (encoded(body), FORM)
    return f"{path}?{encoded(query)}", *sent


def test_no_odd_request_is_a_server_error(world, people, undone):
    chance, errors = random.Random(None if LONG else 0), {}
    tried = [case for table in (PAGES, REST, ADMIN) for case in cases(table, world)]
    useful = [case for case in tried if case.answers["admin"][0] in "23" and "logout" not in case.path]
    for case in chance.choices(useful, k=3000 if LONG else 120):
        request = damaged(case, chance)
        people.admin.cookies.pop("messages", None)
        try:
            with undone():
                b"".join(people.admin.generic(case.verb, *request))
        except Exception as error:
            ours = [
                each
                for each in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in each.filename
            ]
            errors[f"{error!r:.90} in {ours[-1].name}"] = f"{case.verb} {request[0]:.150} {request[1]:.150}"
    assert not errors, "\n".join(f"{error}: {request}" for error, request in errors.items())


def test_a_time_may_have_any_offset(feed, people):
    feed(make.stored(make.job()))  # Created at 10:00 UTC.
    for until, found in (("2027-01-02T08:00+22:15", 0), ("2027-01-02T08:30+22:15", 1)):
        assert len(people.admin.get("/api/v1/jobs/", {"until": until}).json()["results"]) == found


def test_an_error_can_quote_half_a_character(world, people):
    answer = people.admin.post(
        "/api/v1/subscriptions/", json.dumps(BODIES["subscription"] | {"events": ["\ud800"]}), JSON
    )
    assert (answer.status_code, answer.json()["problems"][0]["field"]) == (400, "events")
