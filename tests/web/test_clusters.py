"""Two clusters with the same names in them, as seen by people with grants in one or both."""

from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from jobs.actions.priority import choices_for
from jobs.models import Access, AuditEntry, Cluster, Grant, JobTemplate, Queue, Schedule
from jobs.models.access import READ_ONLY
from jobs.notifications import events, outbox
from jobs.notifications.models import Destination, Message, Subscription
from tests import builders as b
from tests.conftest import Feed

LISTS = [
    *("/jobs/", "/queues/", "/schedules/", "/"),
    *(
        f"/api/v1/{each}/"
        for each in ("jobs", "schedules", "queues", "priority-classes", "templates", "audit")
    ),
    *(f"/admin/jobs/{each}/" for each in ("job", "schedule", "queue", "queueentry", "priorityclass", "pod")),
    *("/admin/jobs/auditentry/", "/admin/jobs/jobtemplate/", "/jobs/new/templates/", "/usage/?by=cluster"),
    *("/api/v1/usage/?by=cluster", "/api/v1/jobs/?format=csv", "/api/v1/queues/?format=csv"),
]
DESCRIPTION = {"framework": "job", "namespace": "speech", "image": "busybox"}


def fill(name, value):
    feed, job = Feed(name), b.stored(b.job(queue="gpu", owner="owner", suspend=True))
    priority = {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "WorkloadPriorityClass",
        "metadata": {"name": "high"},
        "value": value,
    }
    others = (
        b.local_queue(),
        b.cluster_queue(used=value // 1000, cohort="all", cohortName="all"),
        b.cron_job(),
        priority,
    )
    feed(job, b.workload(job), b.pod(job), *map(b.stored, others))
    JobTemplate.objects.create(
        cluster=feed.cluster, namespace="speech", name="usual", source="framework: job"
    )
    AuditEntry.objects.create(cluster=feed.cluster, namespace="speech", name="train", action="suspend")
    return SimpleNamespace(cluster=feed.cluster, feed=feed, job=feed.job(job))


@pytest.fixture
def two(people):
    """The owner is a member in alfa and a viewer in bravo. The teammate has nothing in bravo."""
    alfa, bravo = fill("alfa", 1000), fill("bravo", 5000)
    Grant.objects.filter(role="member").update(cluster=alfa.cluster)
    Grant.objects.create(user=people.owner.user, role="viewer", namespace="speech", cluster=bravo.cluster)
    return alfa, bravo


def read(client, url):
    response = client.get(url)
    assert response.status_code == 200, url
    return b"".join(response).decode()


def post(client, path, body=None):
    return client.post(f"/api/v1/{path}", body or {}, content_type="application/json")


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse")
def test_someone_with_no_grant_in_a_cluster_learns_nothing_of_it(two, people):
    _, bravo = two
    Cluster.objects.filter(name="bravo").update(trouble="bravo is down", trouble_since=timezone.now())
    for url in [*LISTS, "/jobs/new/", "/jobs/new/yaml/", "/cluster/"]:
        page = read(people.teammate, url)
        assert "bravo" not in page, url
        assert "cluster-name" not in page, url
        assert "alfa" in read(people.admin, url) or url == "/cluster/", url
    for path in ("/jobs/{}/", "/jobs/{}/logs/", "/api/v1/jobs/{}/logs/", "/jobs/new/?rerun={}"):
        assert people.teammate.get(path.format(bravo.job.uid)).status_code == 404
    hidden, absent = (post(people.teammate, f"jobs/?cluster={name}", DESCRIPTION) for name in ("bravo", "x"))
    assert (hidden.status_code, hidden.json()) == (400, absent.json())
    assert people.teammate.get("/api/v1/jobs/?cluster=bravo").json()["results"] == []


def test_every_list_filters_by_cluster(two, people):
    for url in LISTS:
        narrowed = f"{url}{'&' if '?' in url else '?'}cluster=alfa"
        if url.startswith("/admin/"):
            rows = people.operator.get(narrowed).context["cl"].result_list
            assert {row.cluster.name for row in rows} == {"alfa"}, url
        elif "csv" not in url and "usage" not in url:
            mark = '"cluster":"{}"' if url.startswith("/api/") else 'title="Cluster {}"'
            assert mark.format("bravo") in read(people.operator, url), url
            page = read(people.operator, narrowed)
            assert mark.format("alfa") in page, url
            assert mark.format("bravo") not in page, url


def test_a_grant_counts_only_in_its_cluster(two, people):
    alfa, bravo = two
    nightly = Schedule.objects.get(cluster=bravo.cluster)
    for path in ("/api/v1/jobs/{}/", "/jobs/{}/manifest/"):
        assert "hunter2" in read(people.owner, path.format(alfa.job.uid))
        assert "hunter2" not in read(people.owner, path.format(bravo.job.uid))
    assert "hunter2" not in read(people.owner, f"/api/v1/schedules/{nightly.uid}/")
    assert "hunter2" not in read(people.owner, f"/compare/?uid={alfa.job.uid}&uid={bravo.job.uid}&whole=on")
    assert people.owner.get(f"/jobs/new/yaml/?rerun={bravo.job.uid}&cluster=alfa").status_code == 403
    for verb in ("cancel", "rerun"):
        assert post(people.owner, f"jobs/{bravo.job.uid}/{verb}/").status_code == 403
    copied = {"from_job": bravo.job.uid, "schedule": "0 2 * * *"}
    assert post(people.owner, "schedules/?cluster=alfa&dry_run=true", copied).status_code == 404
    assert [each["cluster"] for each in people.owner.get("/api/v1/templates/").json()["results"]] == ["alfa"]


def test_ceilings_and_privileges_are_by_cluster(two, people):
    alfa, bravo = two
    Grant.objects.filter(cluster=bravo.cluster).update(
        role="member", max_priority=2000, allow_privileged=True
    )
    access = Access.of(people.owner.user)
    assert [each.priority for each in choices_for(access, [alfa.job])] == [1000]
    assert choices_for(access, [bravo.job]) == []
    assert [access.within(each.cluster.id).can_run_privileged("speech") for each in two] == [False, True]
    assert not access.can_submit("speech")  # No cluster was named.


def test_equal_names_never_mix(two, people):
    assert [job["position"] for job in people.admin.get("/api/v1/jobs/").json()["results"]] == [1, 1]
    queues = people.viewer.get("/api/v1/queues/?kind=ClusterQueue").json()["results"]
    assert {each["cluster"]: each["quotas"][0]["free"] for each in queues} == {"alfa": 7, "bravo": 3}
    assert "5 of 8" in read(people.admin, "/queues/cohort:all/?cluster=bravo")

    def groups(query):
        return sorted(each["name"] for each in people.admin.get(f"/api/v1/usage/?{query}").json()["results"])

    assert groups("") == ["alfa/speech", "bravo/speech"]
    assert groups("by=cluster") == ["alfa", "bravo"]
    assert groups("by=queue&cluster=bravo") == ["gpu"]
    assert "cluster=bravo&amp;namespace=speech" in read(people.admin, "/usage/")


def test_a_local_queue_reveals_only_the_cluster_queue_of_its_own_cluster(two, people):
    Queue.objects.filter(cluster=two[1].cluster, kind="LocalQueue").update(namespace="vision")
    assert {each["cluster"] for each in people.viewer.get("/api/v1/queues/").json()["results"]} == {"alfa"}


def test_among_several_the_cluster_is_never_guessed(two, people):
    template = {"namespace": "speech", "name": "new", "source": "framework: job\nimage: busybox"}
    timed = {"job": DESCRIPTION, "schedule": "0 2 * * *"}
    for path, body in (("jobs/", DESCRIPTION), ("schedules/", timed), ("templates/", template)):
        assert post(people.operator, path, body).json()["problems"][0]["field"] == "cluster"
    assert AuditEntry.objects.filter(outcome="refused").count() == 3
    assert post(people.operator, "templates/?cluster=bravo", template).json()["cluster"] == "bravo"
    assert post(people.owner, "templates/", template).json()["cluster"] == "alfa"
    aim = 'name="cluster" value="{}"'.format
    for url in ("/jobs/new/", "/jobs/new/yaml/"):
        assert "Which cluster" in read(people.operator, url)
        assert aim("bravo") in read(people.operator, f"{url}?cluster=bravo")
        assert aim("alfa") in read(people.owner, url)
    assert aim("bravo") in read(people.operator, f"/jobs/new/yaml/?rerun={two[1].job.uid}&cluster=alfa")
    assert "Choose one" in read(people.operator, "/admin/jobs/schedule/add/")


def test_a_cluster_that_is_down_is_named(two, people):
    Cluster.objects.filter(name="bravo").update(trouble="no answer", trouble_since=timezone.now())
    assert "The cluster bravo has not answered" in read(people.owner, "/jobs/")
    assert "has not answered" not in read(people.owner, "/jobs/?cluster=alfa")
    assert "has not answered" not in read(people.owner, two[0].job.get_absolute_url())


def test_notifications_follow_the_grant_in_the_jobs_cluster(two, people):
    alfa, bravo = two
    user, now = people.teammate.user, timezone.now()
    Grant.objects.create(user=user, role="viewer", namespace="vision", cluster=bravo.cluster)
    hook = Destination.objects.create(name="Hook", url="json://hook.test")
    Subscription.objects.create(
        user=user, destination=hook, namespace="speech", events=["cannot_start"], since=now
    )
    outbox.post(events.of_obstacle(each.job, 1, now) for each in (alfa, bravo))
    assert "on alfa" in Message.objects.get().body


def test_the_command_grants_in_one_cluster(two, people):
    call_command("grant", "teammate", "operator", "speech", "--cluster", "bravo")
    assert sorted(map(str, people.teammate.user.grants.all())) == [
        "teammate: member in speech on alfa",
        "teammate: operator in speech on bravo",
    ]
    with pytest.raises(CommandError, match="alfa, bravo"):
        call_command("grant", "teammate", "operator", "speech", "--cluster", "charlie")


def test_read_only_offers_and_allows_no_write(two, people, settings):
    settings.READ_ONLY, job, admin = True, two[0].job, people.admin
    nightly, queue = Schedule.objects.first(), Queue.objects.first()
    for url in (
        "/jobs/",
        job.get_absolute_url(),
        "/schedules/",
        nightly.get_absolute_url(),
        f"/queues/{queue.uid}/",
    ):
        page = read(admin, url).replace(" ", "")
        assert "/jobs/new/" not in page, url
        assert url == "/jobs/" or 'name="do"' not in page, url
    assert 'value="cancel"' not in read(admin, "/admin/jobs/job/")
    for url in ("/jobs/new/", "/admin/jobs/schedule/add/"):
        assert READ_ONLY in admin.get(url).text
    refusals = [
        post(admin, "jobs/?cluster=alfa", DESCRIPTION),
        post(admin, f"jobs/{job.uid}/rerun/"),
        post(admin, f"jobs/{job.uid}/cancel/"),
        post(admin, f"queues/{queue.uid}/hold/"),
        admin.patch(f"/api/v1/schedules/{nightly.uid}/", {"schedule": "@daily"}, "application/json"),
    ]
    assert {(each.status_code, each.json()["detail"]) for each in refusals} == {(403, READ_ONLY)}
    assert "hunter2" in read(admin, f"/api/v1/jobs/{job.uid}/")
