"""Sockets and the guards in front of Django, on the real server."""

import contextlib
import http.client
import json

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from dashboard.pages.jobs import JobsPage
from jobs import hints
from jobs.models import Grant
from tests import builders as make
from tests.builders import stored, uid
from tests.support import eventually


@pytest.fixture
def watch(server):
    with contextlib.ExitStack() as sockets:

        def opened(client, url="/jobs/", origin=f"http://{server}"):
            cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
            socket = connect(
                f"ws://{server}/live/", origin=origin, additional_headers={"Cookie": cookies}, proxy=None
            )
            with contextlib.suppress(ConnectionClosed):
                sockets.enter_context(socket).send(json.dumps({"url": url}))
            return socket

        yield opened


def update(socket):
    for _ in range(3):  # Heartbeats are empty.
        if message := json.loads(socket.recv(timeout=10)):
            return {**message, "html": "".join(message["html"])}
    raise AssertionError("no update came")


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        update(socket)
    return closed.value.rcvd.code


def test_the_whole_view_comes_first_and_then_only_what_changed(watch, feed, people):
    jobs = [
        stored(make.job(f"job-{index}", queue="gpu", priority="normal", owner="owner")) for index in range(60)
    ]
    feed(*jobs)
    socket = watch(people.operator)
    assert update(socket)["html"].count("<tr") == 50
    feed(make.pod(jobs[-1]))
    changed = update(socket)
    assert (changed["html"].count("<tr"), "rows" in changed) == (1, False)
    assert "job-59" in changed["html"]
    counts = update(socket)
    assert 'id="nrunning" class="count">1<' in counts["html"]
    assert "<tr" not in counts["html"]
    new = stored(make.job("new", queue="gpu", priority="normal", owner="owner"))
    feed(new)
    added = update(socket)
    assert added["rows"].split()[0] == f"j{feed.job(new).id}"
    assert max(len(json.dumps(each)) for each in ([changed, counts], added)) <= 2048


def test_a_job_leaves_one_list_and_joins_another_in_the_first_message(watch, feed, people):
    job = stored(make.job())
    feed(job)
    pending = watch(people.viewer, "/jobs/?state=pending")
    update(pending)
    feed(pod := make.pod(job))
    assert update(pending)["rows"] == ""
    feed(pod, deleted=True)
    assert update(pending)["rows"] == f"j{feed.job(job).id}"


def test_a_place_in_line_is_sent_without_its_row(watch, feed, people):
    feed(stored(make.cluster_queue(used=8)), stored(make.local_queue()))
    first, second = (stored(make.job(name, queue="gpu", suspend=True)) for name in ("first", "second"))
    head = make.workload(first, priority=1)
    feed(head, make.workload(second), first, second)
    place, socket = f"p{feed.job(second).id}", watch(people.viewer, "/jobs/?name=second")
    assert f'<span id="{place}">2nd</span> in line' in people.viewer.get("/jobs/").text
    assert update(socket)["texts"] == {place: "2nd"}
    feed(head, deleted=True)
    moved = update(socket)
    assert (moved["texts"], moved["html"]) == ({place: "1st"}, "")


def test_a_row_leaves_a_view_that_it_no_longer_matches(watch, feed, people):
    job = stored(make.job())
    feed(job)
    listing, page = watch(people.viewer, "/jobs/?state=active"), watch(people.viewer, f"/jobs/{uid(job)}/")
    assert update(listing)["rows"]
    assert "Pending" in update(page)["html"]
    feed(job, deleted=True)
    assert update(listing)["rows"] == ""
    assert "Cancelled" in update(page)["html"]
    listing.send(json.dumps({"url": "/jobs/?state=finished"}))
    assert "Cancelled" in update(listing)["html"]


def test_equal_rights_share_a_render_and_others_hear_nothing(watch, feed, people, monkeypatch):
    monkeypatch.setattr("dashboard.live.hub.SWEEP_SECONDS", 1e9)
    Grant.objects.filter(role="member").update(role="viewer", max_priority=None)
    inside, outside = (
        [watch(each) for each in (people.owner, people.teammate, people.viewer)],
        watch(people.outsider),
    )
    for socket in [*inside, outside]:
        update(socket)
    renders, fill = [], JobsPage.fill
    monkeypatch.setattr(JobsPage, "fill", lambda page, snapshot: (renders.append(page), fill(page, snapshot)))
    feed(stored(make.job("private")))
    assert all("private" in update(socket)["html"] for socket in inside)
    with pytest.raises(TimeoutError):
        outside.recv(timeout=0.3)
    eventually(lambda: len(renders), 2)


def test_a_lost_hint_is_made_up_for(watch, feed, people, monkeypatch):
    monkeypatch.setattr("dashboard.live.hub.SWEEP_SECONDS", 0.5)
    monkeypatch.setattr(hints, "announce", lambda topics: None)
    socket = watch(people.viewer)
    update(socket)
    feed(stored(make.job("unannounced")))
    assert "unannounced" in update(socket)["html"]


REVOCATIONS = {
    "grant removed": lambda client: Grant.objects.filter(user=client.user).delete(),
    "deactivated": lambda client: User.objects.filter(id=client.user.id).update(is_active=False),
    "password changed": lambda client: User.objects.filter(id=client.user.id).update(password="other"),
    "signed out": lambda client: client.logout(),
}


@pytest.mark.parametrize("busy", [True, False], ids=["busy", "quiet"])
@pytest.mark.parametrize("how", REVOCATIONS)
def test_revoking_access_ends_the_stream_before_anything_more_is_sent(watch, feed, people, how, busy):
    socket = watch(people.viewer)
    update(socket)
    REVOCATIONS[how](people.viewer)
    if busy:
        feed(stored(make.job("secret")))
    assert close_code(socket) == 4403


def test_who_may_not_watch(watch, feed, people, client, server):
    job = stored(make.job())
    feed(job)
    assert close_code(watch(client)) == 4403
    for url in (f"/jobs/{uid(job)}/", "/admin/", "/nowhere/", ""):
        assert close_code(watch(people.outsider, url)) == 4404
    for origin in ("https://elsewhere.test", "http://127.0.0.1:1", None):
        with pytest.raises(InvalidStatus):
            watch(people.admin, origin=origin)


def test_a_huge_body_is_refused_unread(server):
    with contextlib.closing(http.client.HTTPConnection(server, timeout=10)) as connection:
        connection.request("POST", "/api/v1/jobs/", headers={"Content-Length": str(10**10)})
        assert connection.getresponse().status == 413
    with contextlib.closing(http.client.HTTPConnection(server, timeout=10)) as connection:
        connection.request(
            "POST", "/api/v1/jobs/", body=iter([b"x" * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)])
        )
        assert connection.getresponse().status == 413
