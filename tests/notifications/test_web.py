import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from jobs.models import Grant
from jobs.notifications.models import Destination, Message, Subscription
from tests.notifications.conftest import SECRET, subscribe

PAGE, API = "/notifications/", "/api/v1/subscriptions/"
ADMIN = "/admin/notifications/destination/"
ASKED = {"destination": "Hook", "namespace": "speech", "events": ["failed"]}


def test_the_page_subscribes_changes_and_unsubscribes(people, receiver):
    assert "nowhere to send" in people.viewer.get(PAGE).text
    receiver()
    assert "You are subscribed" in people.viewer.post(PAGE, ASKED, follow=True).text
    people.viewer.post(PAGE, ASKED | {"events": ["missed"]})
    subscription = Subscription.objects.get(events=["missed"])
    Grant.objects.filter(user=people.viewer.user).delete()
    assert "Nothing is sent. You may not see speech." in people.viewer.get(PAGE).text
    for person, left in ((people.admin, 1), (people.viewer, 0), (people.viewer, 0)):
        assert person.post(reverse("unsubscribe", args=[subscription.id])).status_code == 302
        assert Subscription.objects.count() == left


def test_rest_shows_each_their_own(people, receiver):
    receiver(), receiver("Vision", namespaces="vision")
    assert people.viewer.get("/api/v1/destinations/").json()["results"] == [
        {"name": "Hook", "service": "JSON", "personal": False, "namespaces": []}
    ]
    assert [people.viewer.post(API, ASKED, "application/json").status_code for _ in range(2)] == [201, 200]
    (row,) = people.viewer.get(API).json()["results"]
    assert row.items() >= (ASKED | {"problem": ""}).items()
    assert people.admin.get(API).json() == {"results": [], "next": None}
    assert people.admin.delete(f"{API}{row['id']}/").status_code == 404
    assert people.viewer.delete(f"{API}{'9' * 30}/").status_code == 404
    assert people.viewer.delete(f"{API}{row['id']}/").status_code == 204


def test_the_page_and_rest_refuse_alike(people, receiver):
    receiver(), receiver("Vision", namespaces="vision"), receiver("Mail", "/{email}")
    for person, change, words in [
        (people.viewer, {"namespace": "vision"}, "You may not see vision"),
        (people.viewer, {"destination": "Vision"}, "no such destination"),
        (people.admin, {"destination": "Vision"}, "only for vision"),
        (people.admin, {"namespace": "*"}, "not the name of a namespace"),
        (people.viewer, {"destination": "Mail"}, "no email address"),
        (people.viewer, {"events": []}, "at least one event"),
    ]:
        for response in (
            person.post(PAGE, ASKED | change),
            person.post(API, ASKED | change, "application/json"),
        ):
            assert response.status_code == 400
            assert words in response.text
    assert not Subscription.objects.exists()


@pytest.mark.parametrize(
    "url", ["", f"nonsense://{SECRET}", f"slack://{SECRET}", f"json://a/{SECRET} json://b"]
)
def test_a_bad_url_is_refused_and_not_echoed(people, url, caplog):
    page = people.admin.post(f"{ADMIN}add/", {"name": "Bad", "new_url": url})
    assert list(page.context["adminform"].form.errors) == ["new_url"]
    assert SECRET not in page.text + caplog.text


def test_a_url_is_set_tested_and_kept_but_never_shown(people, receiver):
    hook = receiver("Other")
    people.admin.post(f"{ADMIN}add/", {"name": "Hook", "new_url": hook.url, "enabled": "on"})
    made = Destination.objects.get(name="Hook", service="JSON")
    change = f"{ADMIN}{made.id}/change/"
    assert (
        people.admin.post(change, {"name": "Hook", "namespaces": "speech", "enabled": "on"}).status_code
        == 302
    )
    assert (
        "new destination"
        in people.admin.post(change, {"name": "Hook", "new_url": hook.url + "/{email}"}).text
    )
    test = {"action": "send_test", "_selected_action": made.id}
    assert "the test was sent" in people.admin.post(ADMIN, test, follow=True).text
    assert hook.got[0]["title"] == "A test from Runyard"
    hook.status = 403
    assert "error=403" in people.admin.post(ADMIN, test, follow=True).text
    rows = {"destination": made, "subscription": subscribe(people.viewer)}
    rows["message"] = Message.objects.create(destination=made, title="Hello")
    for name, row in rows.items():
        for path in ("", f"{row.id}/change/", f"{row.id}/delete/"):
            page = people.admin.get(url := f"/admin/notifications/{name}/{path}")
            assert page.status_code == 200
            assert SECRET not in page.text
            assert people.operator.get(url).status_code == 403
    assert SECRET not in people.viewer.get(PAGE).text + str(list(LogEntry.objects.values()))
