"""Nothing of a namespace reaches someone with no grant in it, by any way in."""

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command
from django.test import Client

from dashboard.accounts.models import Token
from jobs.models import AuditEntry, Cluster, Grant, Job, Pod, Queue, QueueEntry, Schedule
from tests import builders as make
from tests.builders import stored, uid

LISTS = [
    *("/", "/jobs/", "/jobs/?search=e", "/jobs/new/", "/schedules/", "/queues/"),
    *(f"/api/v1/{name}/" for name in ("jobs", "schedules", "queues", "audit")),
    *(f"/admin/jobs/{name}/" for name in ("job", "schedule", "queue", "queueentry", "pod", "auditentry")),
]


@pytest.fixture
def job(feed):
    job = stored(make.job(queue="gpu", owner="speech-robot"))
    job["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = (
        '{"value": "hunter2"}'
    )
    feed(
        job,
        make.pod(job),
        make.workload(job),
        stored(make.cron_job()),
        stored(make.local_queue()),
        stored(make.cluster_queue()),
    )
    AuditEntry.objects.create(cluster=feed.cluster, namespace="speech", action="suspend")
    return feed.job(job)


def details(job):
    schedule = Schedule.objects.get()
    rows = [
        job,
        schedule,
        Pod.objects.get(),
        QueueEntry.objects.get(),
        AuditEntry.objects.get(),
        *Queue.objects.all(),
    ]
    return [
        *(f"/jobs/{job.uid}/{part}" for part in ("", "manifest/", "log/")),
        *(f"/api/v1/jobs/{job.uid}/{part}" for part in ("", "timeline/", "pods/")),
        f"/jobs/act/?do=cancel&uid={job.uid}",
        f"/api/v1/jobs/{job.uid}/outlook/",
        *(f"/queues/{queue.uid}/" for queue in Queue.objects.all()),
        *(
            f"/api/v1/queues/{queue.uid}/{part}"
            for queue in Queue.objects.all()
            for part in ("", "line/", "holders/")
        ),
        *(f"/schedules/{schedule.uid}/{part}" for part in ("", "manifest/")),
        *(f"/api/v1/schedules/{schedule.uid}/{part}" for part in ("", "gaps/")),
        *(f"/admin/jobs/{row._meta.model_name}/{row.id}/change/" for row in rows),
    ]


@pytest.mark.parametrize("url", LISTS)
def test_lists_show_only_granted_namespaces(job, people, client, url):
    assert "speech" in people.teammate.get(url).text
    outside = people.outsider.get(url)
    assert outside.status_code == 200
    assert "speech" not in outside.text
    assert client.get(url).status_code == (401 if url.startswith("/api/") else 302)


def test_details_are_hidden_like_what_does_not_exist(job, people, client):
    for url in details(job):
        assert people.viewer.get(url).status_code == 200, url
        assert people.outsider.get(url).status_code == (302 if url.startswith("/admin/") else 404), url
        assert client.get(url).status_code in (302, 401), url
    assert people.outsider.get(f"/api/v1/jobs/{job.uid}/logs/").status_code == 404


def test_counts_are_of_what_may_be_seen(job, people):
    for query in ("", "?search=train"):
        assert '<span id="n" class="count">1<' in people.viewer.get(f"/jobs/{query}").text
        assert '<span id="n" class="count">0<' in people.outsider.get(f"/jobs/{query}").text


def test_a_viewer_never_sees_environment_values(job, people):
    for url in [*details(job), *LISTS]:
        assert "hunter2" not in people.viewer.get(url).text, url
    for url in (f"/jobs/{job.uid}/manifest/", f"/api/v1/jobs/{job.uid}/"):
        assert "hunter2" in people.teammate.get(url).text
    assert people.viewer.get("/admin/jobs/job/?manifest__body__contains=hunter").status_code == 400


def test_a_grant_can_be_to_a_group_and_for_all_namespaces(job, people):
    group = Group.objects.create(name="auditors")
    Grant.objects.create(group=group, role="viewer", namespace="*")
    assert people.outsider.get(job.get_absolute_url()).status_code == 404
    people.outsider.user.groups.add(group)
    assert people.outsider.get(job.get_absolute_url()).status_code == 200


def test_a_cluster_that_is_not_configured_is_out_of_sight(job, people):
    Cluster.objects.update(configured=False)
    assert people.admin.get("/api/v1/jobs/").json()["results"] == []


def test_buttons_are_offered_only_to_those_who_may_act(job, people):
    offered = {
        name: 'value="suspend"' in client.get(job.get_absolute_url()).text
        for name, client in vars(people).items()
    }
    assert {name for name in offered if offered[name]} == {"admin", "operator"}


def test_nobody_acts_in_a_namespace_that_is_not_watched(job, people, settings):
    settings.NAMESPACES = ["vision"]
    for path in (
        f"jobs/{job.uid}/cancel",
        f"jobs/{job.uid}/rerun",
        f"schedules/{Schedule.objects.get().uid}/run",
    ):
        refused = people.admin.post(f"/api/v1/{path}/")
        assert (refused.status_code, "does not watch speech" in refused.text) == (403, True), path


def test_mirrored_rows_cannot_be_edited_even_by_a_superuser(job, people):
    for verb in (f"{job.id}/change", f"{job.id}/delete", "add"):
        assert people.admin.post(f"/admin/jobs/job/{verb}/", {"name": "x", "post": "yes"}).status_code == 403
    assert Job.objects.get().name == "train"


def test_only_superusers_manage_access(people):
    for path in ("auth/user", "auth/group", "jobs/grant", "accounts/token"):
        for page in ("", "add/"):
            assert people.admin.get(f"/admin/{path}/{page}").status_code == 200
            assert people.operator.get(f"/admin/{path}/{page}").status_code == 403
    assert people.admin.get(f"/admin/auth/user/{people.owner.user.id}/change/").status_code == 200


def bearer(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_stored_hashed_and_ends_with_its_user(job, people, capsys):
    call_command("token", "viewer")
    (secret,) = capsys.readouterr().out.splitlines()
    assert secret not in str(Token.objects.values().get())
    assert bearer(secret).get("/api/v1/jobs/").json()["results"][0]["uid"] == job.uid
    assert bearer(secret[:-1]).get("/api/v1/jobs/").status_code == 401
    User.objects.filter(username="viewer").update(is_active=False)
    assert bearer(secret).get("/api/v1/jobs/").status_code == 401


def test_the_admin_shows_a_new_token_once(people):
    page = people.admin.post("/admin/accounts/token/add/", {"user": people.owner.user.id, "name": "ci"})
    secret = page.context["secret"]
    assert secret in page.text
    assert Token.redeem(secret) == people.owner.user
    assert secret not in people.admin.get(f"/admin/accounts/token/{Token.objects.get().id}/change/").text


def test_the_grant_command_replaces_a_role_and_names_mistakes(people):
    call_command("grant", "operator", "viewer", "speech")
    assert [grant.role for grant in people.operator.user.grants.all()] == ["viewer"]
    with pytest.raises(CommandError, match="no user nobody"):
        call_command("grant", "nobody", "viewer", "speech")
    with pytest.raises(CommandError, match="namespace's name"):
        call_command("grant", "owner", "viewer", "Not Valid")


def test_a_browser_sign_in_needs_the_csrf_token(job, people):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(people.admin.user)
    for url in ("/jobs/act/", "/jobs/new/", "/api/v1/jobs/", f"/api/v1/jobs/{job.uid}/cancel/", "/logout/"):
        assert browser.post(url, {"do": "cancel", "uid": job.uid}).status_code == 403, url
    assert AuditEntry.objects.count() == 1


def test_cluster_text_stays_text(feed, people):
    markup = "<img src=x>\"'"
    job = stored(make.job(markup, queue=markup, priority=markup, owner=markup))
    job["status"] = {
        "conditions": [{"type": "Failed", "status": "True", "reason": markup, "message": markup}]
    }
    job["spec"]["template"]["spec"]["containers"][0]["image"] = markup
    schedule = stored(make.cron_job(markup, owner=markup))
    feed(job, make.pod(job, markup, markup), schedule, stored(make.local_queue(markup, cluster_queue=markup)))
    pages = [
        f"/jobs/{uid(job)}/",
        f"/jobs/{uid(job)}/manifest/",
        f"/jobs/act/?do=cancel&uid={uid(job)}",
        "/admin/jobs/job/",
    ]
    for url in [*pages, "/jobs/", f"/jobs/?state={markup}&search={markup}", "/schedules/", "/queues/"]:
        response = people.admin.get(url)
        assert "&lt;img src=x&gt;" in response.text, url
        assert "<img src=x" not in response.text, url
        assert "unsafe" not in response.headers["Content-Security-Policy"]
