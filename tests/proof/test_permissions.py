"""Tries the matrix, and checks that it leaves nothing out."""

import contextlib
import copy
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib import admin
from django.urls import URLResolver, get_resolver, resolve
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from dashboard import asgi
from dashboard.pages.live_page import LivePage
from jobs.actions import JOB_ACTIONS, QUEUE_ACTIONS, SCHEDULE_ACTIONS
from tests.proof.effort import LONG
from tests.proof.matrix import ADMIN, BODIES, PAGES, REST, ROLES, SOCKETS, Case, cases

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse")

VERBS = {"GET", "POST", "PUT", "PATCH", "DELETE"}
# The namespace, its objects, an `env` value, its cluster, and a destination's secret.
_TEAMS = ("speech", "wombat", "hunter2")
HIDDEN = {
    "anonymous": (*_TEAMS, "alfa", "bravo"),
    "outsider": _TEAMS,
    "elsewhere": (*_TEAMS, "alfa"),
    "viewer": ("hunter2",),
}


def mistakes(case, role, answer, shown, world):
    if answer != case.answers[role]:
        yield f"{case}: {role} got {answer}, not {case.answers[role]}"
    uids = (world.job.uid, world.schedule.uid, world.queue.uid) if "wombat" in HIDDEN.get(role, ()) else ()
    for word in (*HIDDEN.get(role, ()), *uids, "swordfish"):
        # An answer may repeat what it was sent.
        if word in shown and word not in f"{case}{BODIES.get(case.body)}":
            yield f"{case}: {role} was shown {word}"


def ask(client, case):
    """The answer, and all that it shows: a message for the next page too."""
    body, kind = case.body, "application/x-www-form-urlencoded"
    if body in BODIES:
        body, kind = json.dumps(BODIES[body]), "application/json"
    cookies = copy.deepcopy(client.cookies)
    response = client.generic(case.verb, case.path, body, kind)
    client.cookies = cookies
    said = [str(each) for each in getattr(response.wsgi_request, "_messages", ())]
    to_sign_in = urlsplit(response.get("Location", "")).path.endswith("/login/")
    shown = f"{b''.join(response).decode()}{response.headers}{said}"
    return "in" if to_sign_in else str(response.status_code), shown


def try_all(all_cases, everyone, undone, world):
    wrong = []
    for case in all_cases:
        for role in case.answers:
            with undone() as writes:
                answer, shown = ask(everyone[role], case)
            wrong += mistakes(case, role, answer + "*" * bool(writes), shown, world)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("table", [PAGES, REST, ADMIN], ids=["pages", "rest", "admin"])
def test_each_role_gets_its_answer(table, world, everyone, undone):
    try_all(cases(table, world), everyone, undone, world)


def test_rest_refuses_every_verb_that_the_matrix_does_not_list(world, everyone, undone):
    listed = {}
    for case in cases(REST, world):
        listed.setdefault(match_of(case).route, (case.path, set()))[1].add(case.verb)
    del listed["api/v1/"]  # What is left over, which is 404 for any verb.
    signed_in = ROLES[2:] if LONG else ["admin"]  # No view is reached, so the role plays no part.
    others = [
        Case(verb, path, "", {"anonymous": "401", "token": token} | dict.fromkeys(signed_in, "405"))
        for path, verbs in listed.values()
        for verb in sorted(VERBS - verbs)
        for token in ["405" if verb == "GET" else "403"]
    ]
    try_all(others, everyone, undone, world)


def test_each_role_gets_its_answer_on_sockets(server, world, everyone):
    wrong = []
    for case in cases(SOCKETS, world):
        with contextlib.ExitStack() as stack:
            sockets = {}
            for role, client in everyone.items():
                headers = {
                    "Cookie": "; ".join(f"{name}={each.value}" for name, each in client.cookies.items()),
                    "Authorization": client.defaults.get("HTTP_AUTHORIZATION", ""),
                }
                sockets[role] = stack.enter_context(
                    connect(
                        f"ws://{server}{case.path}",
                        origin=f"http://{server}",
                        additional_headers=headers,
                        proxy=None,
                    )
                )
                with contextlib.suppress(ConnectionClosed):
                    sockets[role].send(json.dumps({"url": case.body}))
            for role, socket in sockets.items():
                try:
                    answer, shown = (
                        "200",
                        next(each for each in iter(lambda s=socket: s.recv(20), None) if each != "{}"),
                    )
                except ConnectionClosed as closed:
                    answer, shown = str(closed.rcvd.code), ""
                wrong += mistakes(case, role, answer, shown, world)
    assert not wrong, "\n".join(wrong)


def match_of(case):
    return resolve(urlsplit(case.path).path)


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern).removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        else:
            yield route, each.callback


def test_the_matrix_covers_every_url_socket_and_action(world, people, rf):
    tried = [case for table in (PAGES, REST, ADMIN) for case in cases(table, world)]
    views = dict(routes(get_resolver().url_patterns))
    assert set(views) == {match_of(case).route for case in tried}

    opened = list(cases(SOCKETS, world))
    assert [each for each in asgi.sockets if not any(each.resolve(case.path[1:]) for case in opened)] == []
    live = {
        route for route, view in views.items() if issubclass(getattr(view, "view_class", object), LivePage)
    }
    assert live == {
        resolve(case.body).route for case in opened if case.body and case.answers["admin"] == "200"
    }

    request = rf.get("/")
    request.user = people.admin.user
    pages = {"jobs": JOB_ACTIONS, "schedules": SCHEDULE_ACTIONS, "queues": QUEUE_ACTIONS}
    offered = {(f"/{page}/act/", name) for page, actions in pages.items() for name in actions} | {
        (f"/admin/{model._meta.app_label}/{model._meta.model_name}/", name)
        for model, model_admin in admin.site._registry.items()
        for name in model_admin.get_actions(request)
    }
    forms = [(case.path, parse_qs(case.body)) for case in tried if not case.path.startswith("/api/")]
    assert offered == {
        (path, name) for path, form in forms for name in form.get("action", form.get("do", []))
    }
