"""Passwords, tokens and accounts from a provider. tests/proxied has the protocol and the proxy."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client
from django.utils import timezone

from dashboard.accounts import throttle
from dashboard.accounts.admission import Refused, admit
from dashboard.accounts.models import Attempt, Identity, Token
from dashboard.proxy import PublicAddress
from dashboard.settings.sign_in import Provider
from jobs.models import Access, Grant
from tests import builders as make
from tests.proxied.provider import visitor
from tests.web.test_access import bearer

PROVIDER = Provider("https://id.example.org", "runyard", "secret", superuser_group="platform")


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", password="right", is_staff=True)


def attempt(password, name="ada", client=None, via=""):
    sent = {"username": name, "password": password}
    return (client or Client()).post("/login/", sent, headers={"X-Forwarded-For": via}).status_code


def test_guesses_shut_out_strangers_for_a_while_but_not_a_known_browser_or_other_people(ada):
    own = Client()
    assert attempt("right", client=own) == 302
    assert {attempt("wrong", via=f"192.0.2.{n}") for n in range(throttle.PER_ACCOUNT)} == {200}
    assert attempt("right", via="192.0.2.99") == 429
    assert attempt("right", client=own) == 302
    User.objects.create_user("bob", password="right")
    bobs = Client()
    assert attempt("right", "bob", bobs) == 302
    assert attempt("right", "ada", bobs) == 429
    assert Attempt.objects.count() == throttle.PER_ACCOUNT
    Attempt.objects.update(at=F("at") - throttle.WINDOW)
    assert attempt("right") == 302
    assert not Attempt.objects.exists()


@pytest.mark.parametrize(("proxies", "status"), [(0, 302), (1, 429), (3, 302)])
def test_an_address_is_limited_only_as_our_own_proxy_reports_it(ada, settings, monkeypatch, proxies, status):
    settings.PROXY_COUNT = proxies
    monkeypatch.setattr(throttle, "PER_ADDRESS", 3)
    for n in range(3):
        attempt("wrong", f"user-{n}", via=f"198.51.100.{n}, 192.0.2.1:{4000 + n}")
    assert attempt("right", via="198.51.100.9, 192.0.2.1") == status
    assert attempt("right", via="192.0.2.1, 2001:db8::1") == 302


def test_the_admin_has_no_form_of_its_own(ada, client):
    page = client.post("/admin/login/?next=/admin/jobs/", {"username": "ada", "password": "right"})
    assert page.url == "/login/?next=/admin/jobs/"
    assert "_auth_user_id" not in client.session


def test_using_a_session_does_not_lengthen_it(ada, client):
    attempt("right", client=client)
    session = client.session
    later = timezone.now() + timedelta(hours=1)
    assert session.get_expiry_date(modification=later) == session.get_expiry_date()


def test_people_make_and_delete_their_own_tokens(people):
    asked = {"name": "laptop", "days": "7", "read_only": "on"}
    page = people.owner.post("/tokens/", asked)
    secret, token = page.context["secret"], Token.objects.get()
    assert "no-store" in page.headers["Cache-Control"]
    assert (token.read_only, round((token.expires_at - token.created_at) / timedelta(1))) == (True, 7)
    assert secret not in people.owner.get("/tokens/").text
    assert "laptop" not in people.teammate.get("/tokens/").text
    for bad in (asked, {"name": "", "days": "7"}, {"name": "x", "days": "-1"}, {"name": "\0", "days": "7"}):
        assert people.owner.post("/tokens/", bad).status_code == 400
    people.teammate.post(f"/tokens/{token.id}/delete/")
    assert Token.redeem(secret)
    people.owner.post(f"/tokens/{token.id}/delete/")
    assert not Token.redeem(secret)


def test_a_token_cannot_make_tokens(people):
    script = Client(headers={"Authorization": f"Bearer {Token(user=people.admin.user).issue()}"})
    for url in ("/tokens/", "/admin/accounts/token/add/"):
        assert "login/" in script.post(url, {"name": "x", "days": "7", "user": people.admin.user.id}).url
    assert Token.objects.count() == 1


def test_a_read_only_token_only_reads_and_only_until_it_expires(people, capsys):
    call_command("token", "admin", "--read-only", "--days", "1", "--name", "graphs")
    script = bearer(capsys.readouterr().out.strip())
    assert script.get("/api/v1/jobs/").status_code == 200
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        for path in ("jobs/", "jobs/x/cancel/", "schedules/x/", "templates/", "subscriptions/"):
            refused = script.generic(method, f"/api/v1/{path}")
            assert (refused.status_code, refused.json()["detail"]) == (403, "This token is read-only.")
    Token.objects.update(expires_at=F("expires_at") - timedelta(days=1))
    assert script.get("/api/v1/jobs/").status_code == 401
    for option, value in (("--days", "0"), ("--name", "x" * 101)):
        with pytest.raises(CommandError, match=option):
            call_command("token", "admin", option, value)


@pytest.fixture
def arrive(db):
    Grant.objects.create(group=Group.objects.create(name="team"), role="member", namespace="speech")

    def arrive(provider=PROVIDER, **claims):
        return admit(provider, {"sub": "1", "preferred_username": "grace", "groups": ["team"], **claims})

    return arrive


@pytest.mark.parametrize("groups", [None, [], ["no-grants"], "tea", [{"team": 1}, "", "\0"], 7])
def test_a_stranger_gets_no_account(arrive, groups):
    Group.objects.create(name="no-grants")
    with pytest.raises(Refused, match="none of your groups"):
        arrive(replace(PROVIDER, superuser_group=""), groups=groups)
    assert not User.objects.exists()


def test_a_name_that_is_or_was_someone_elses_is_not_given_away(arrive, ada, feed):
    feed(make.stored(make.job(owner="departed")))
    assert arrive(sub="a", preferred_username="ADA").username.startswith("ADA-")
    assert arrive(sub="b", preferred_username="departed").username.startswith("departed-")
    assert arrive() != arrive(replace(PROVIDER, issuer="https://other.example.org"))
    assert arrive(sub="c", email="ada@example.org", email_verified=False).email == ""


def test_groups_can_be_in_a_nested_claim(arrive):
    user = arrive(replace(PROVIDER, groups_claim="realm.roles"), groups=None, realm={"roles": ["team"]})
    assert Access.of(user).can_submit("speech")


def test_superusers_follow_their_group_and_deactivation_holds(arrive):
    assert arrive(groups=["platform"]).is_superuser
    user = arrive()
    assert (user.is_superuser, user.is_staff) == (False, False)
    User.objects.update(is_active=False)
    with pytest.raises(Refused, match="deactivated"):
        arrive()


def test_tokens_pause_when_their_user_stays_away_and_go_when_they_are_refused(arrive, settings):
    secret = Token(user=arrive()).issue()
    Identity.objects.update(confirmed_at=F("confirmed_at") - timedelta(days=settings.OIDC_TOKEN_DAYS))
    assert not Token.redeem(secret)
    assert arrive() == Token.redeem(secret)
    with pytest.raises(Refused):
        arrive(groups=[])
    assert not Token.objects.exists()


def test_a_linked_account_keeps_its_name_and_loses_its_password(arrive, ada):
    Identity.objects.create(user=ada, issuer=PROVIDER.issuer, subject="1")
    assert attempt("right") == 200
    assert arrive().username == "ada"
    client = Client()
    client.force_login(User.objects.get())
    assert "change your password there" in client.get("/password/").text


def test_a_probe_may_name_any_host_but_a_page_may_not(server):
    for path, status in (("/healthz", 200), ("/login/", 400)):
        assert visitor().get(f"http://{server}{path}", headers={"Host": "10.1.2.3"}).status_code == status


def test_a_prefix_that_is_one_of_our_own_paths_is_refused(settings):
    settings.PATH_PREFIX = "/static"
    with pytest.raises(ImproperlyConfigured, match="RUNYARD_PUBLIC_URL"):
        PublicAddress(None)
