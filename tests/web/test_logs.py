"""Who may follow logs, and how many. These need no cluster."""

from types import SimpleNamespace

from dashboard.accounts.models import Token
from dashboard.live.viewers import ACCESS_CHANGED, NO_SUCH_PAGE
from dashboard.logs.backlog import MAX_CHARACTERS, MAX_LINES, Backlog, Place
from dashboard.logs.follower import MAX_PODS
from dashboard.logs.relay import relay
from jobs.browse import downloads
from jobs.models import Grant
from tests import builders as make
from tests.following import following
from tests.support import broken_off, eventually


def job_with(feed, pods, failed=()):
    job = make.stored(make.job())
    feed(job, *(make.pod(job, f"pod-{n}", "Running") for n in range(pods)))
    feed(*(make.pod(job, name, "Failed", reason="Evicted") for name in failed))
    return feed.job(job)


def test_only_those_who_see_the_job_follow_it_and_only_while_they_do(server, feed, people, client):
    job = job_with(feed, 1)
    for stranger, code, status in ((client, ACCESS_CHANGED, 401), (people.outsider, NO_SUCH_PAGE, 404)):
        assert stranger.get(f"/jobs/{job.uid}/log/download/").status_code == status
        with following(server, stranger, job) as log:
            assert (log.close_code(), log.state) == (code, {})
    with following(server, people.viewer, job) as revoked, following(server, people.owner, job) as leaving:
        revoked.read()  # And asks for no more.
        leaving.until("not connected to the cluster")
        Grant.objects.filter(user=people.viewer.user).delete()
        people.owner.logout()
        assert (revoked.close_code(), leaving.close_code()) == (ACCESS_CHANGED, ACCESS_CHANGED)
    eventually(lambda: relay.feeds, {})


def test_a_download_stops_when_its_grant_token_or_sign_in_goes(server, feed, people, monkeypatch):
    url = f"http://{server}/jobs/{job_with(feed, 1).uid}/log/download/"
    monkeypatch.setattr(downloads, "RECHECK_SECONDS", 0)

    def download(headers, meanwhile):
        def so_far():
            yield b"before"
            meanwhile()
            yield b"after"

        monkeypatch.setattr("dashboard.logs.download.reader_of", lambda _: SimpleNamespace(so_far=so_far))
        return broken_off(url, headers)

    def cookie(person):
        return {"Cookie": "; ".join(f"{name}={each.value}" for name, each in person.cookies.items())}

    bearer = {"Authorization": f"Bearer {Token(user=people.teammate.user).issue()}"}
    for headers, revoke in (
        (cookie(people.viewer), people.viewer.user.grants.all().delete),
        (cookie(people.owner), people.owner.logout),
        (bearer, Token.objects.all().delete),
    ):
        assert download(headers, revoke) == b"before\n" + downloads.STOPPED


def test_a_wide_job_and_a_full_process_state_their_limits(server, feed, people, monkeypatch):
    monkeypatch.setattr("dashboard.logs.relay.MAX_FEEDS", MAX_PODS)
    job = job_with(feed, 499, failed=["the-last-one"])
    with following(server, people.viewer, job) as log:
        assert len(log.until("Following 20 of 500 pods").state["pods"]) == 500
        assert {source.pod for source in relay.feeds} == {"the-last-one", *(f"pod-{n}" for n in range(19))}
        with following(server, people.viewer, job, "pod=pod-400") as other:
            other.until("as many logs as it can")
            log.socket.close()
            eventually(lambda: [source.pod for source in list(relay.feeds)], ["pod-400"])


def test_a_backlog_is_bounded_and_says_what_a_slow_reader_missed():
    backlog = Backlog()
    backlog.add([(0, "", "")] * 5000)
    lines, place = backlog.after(Place())
    assert len(lines) == MAX_LINES
    backlog.add([(1, "x" * (MAX_CHARACTERS // 100), "")] * 150, (2, "50%", "open"))
    lines, place = backlog.after(place, sharers=2)
    assert (len(lines), lines[0][1], lines[-1][1]) == (
        52,
        "Lines skipped: 100. The download has them.",
        "50%",
    )
