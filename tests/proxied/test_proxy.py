import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.proxied.provider import SECRET, visitor
from tests.support import ROOT


@pytest.mark.parametrize("strips", [True, False], ids=["stripped", "kept"])
def test_everything_works_under_a_prefix_behind_tls(site, browser, strips):
    name, troubles = f"ada-{strips:d}", []
    site.provider.add(name, groups=["speech-team", "platform"])
    with site.nginx(strips), browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda said: "Content Security" in said.text and troubles.append(said.text))
        page.on(
            "response", lambda got: site.url[:-8] in got.url and got.status >= 400 and troubles.append(got)
        )

        page.goto(f"{site.url}/jobs?namespace=speech")
        page.get_by_role("link", name="Continue with single sign-on").click()
        expect(page).to_have_title("The provider")
        call = "([method, url, body]) => fetch(url, {method, body: JSON.stringify(body), headers: %s})"
        call %= "{'Content-Type': 'application/json'}"
        onward = site.provider.sign_in(lambda *sent: page.evaluate(call, sent), name, page.url)
        page.evaluate("url => { location = url }", onward)
        expect(page).to_have_url(f"{site.url}/jobs/?namespace=speech")

        expect(page.locator("#connection")).to_have_text("Live")  # So the hub has made these links.
        page.get_by_role("link", name="second", exact=True).click()
        expect(page.locator("#log")).to_contain_text("not connected to the cluster")

        page.goto(f"{site.url}/tokens/")
        page.get_by_label("Name").fill("laptop")
        page.get_by_role("button", name="Make a token").click()
        bearer = {"Authorization": f"Bearer {page.locator('#secret').inner_text()}"}
        get = lambda url: visitor().get(url, headers=bearer, verify=site.certificate).json()  # noqa: E731
        following = get(f"{site.url}/api/v1/jobs/?limit=2")["next"]
        assert following.startswith(f"{site.url}/api/v1/jobs/?")
        assert len(get(following)["results"]) == 1
        page.get_by_role("button", name="Delete laptop").click()
        expect(page.locator("#toasts")).to_contain_text("The token is deleted.")

        page.goto(f"{site.url}/admin/")
        expect(page.get_by_role("link", name="View site")).to_have_attribute("href", "/runyard/")
        assert "Social" not in page.content()
        ours = [cookie for cookie in context.cookies() if cookie["domain"] == "127.0.0.1"]
        assert {cookie["path"].rstrip("/") for cookie in ours} == {"/runyard"}
        assert all(cookie["secure"] for cookie in ours if cookie["name"] != "runyard_zone")

        page.get_by_role("button", name="Log out").click()
        page.get_by_text("Use a local account").click()
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("a local password")
        page.get_by_role("button", name="Sign in").click()
        expect(page).to_have_url(f"{site.url}/")
    assert troubles == []


def test_probes_need_no_prefix_tls_or_known_host(site):
    def get(path, **headers):
        return visitor().get(
            site.direct + path, headers={"Host": "10.1.2.3:8000", **headers}, allow_redirects=False
        )

    assert get("/healthz").status_code == 200
    assert get("/runyard/healthz").status_code == 200
    assert get("/readyz").status_code in (200, 503)
    assert get("/metrics").status_code in (401, 403, 404)
    assert get("/jobs/", **{"X-Forwarded-Proto": "http"}).headers["Location"] == f"{site.url}/jobs/"


def python(site, *arguments, **changes):
    env = site.env | {f"RUNYARD_{name}": value for name, value in changes.items()}
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, env=env, capture_output=True, text=True)


def test_the_deployment_check_passes(site):
    checked = python(site, "manage.py", "check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr


def test_a_link_made_outside_any_request_has_the_prefix_once(site):
    script = """
import django, threading; django.setup()
from django.conf import settings
from jobs.models import Job
threading.Thread(target=lambda: print(settings.PUBLIC_URL + Job(uid="u").get_absolute_url())).start()
"""
    made = python(site, "-c", script, PUBLIC_URL="https://Example.org:443/ml/runyard/")
    assert made.stdout == "https://example.org/ml/runyard/jobs/u/\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "example.org"),
        ("PUBLIC_URL", "https://example.org/a/../b"),
        ("OIDC_ISSUER", "http://id.example.org"),
        ("OIDC_CLIENT_ID", ""),
        ("SESSION_HOURS", "0"),
    ],
)
def test_a_bad_setting_is_refused_by_name(site, name, value):
    refused = python(site, "manage.py", "check", **{name: value})
    assert refused.returncode == 1
    assert f"RUNYARD_{name}" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert SECRET not in refused.stderr


def test_a_provider_that_is_down_is_an_answer_and_not_a_crash(site):
    script = """
import django; django.setup()
from django.test import Client
page = Client(headers={"Host": "localhost"}).get("/oidc/login/")
print(page.status_code, "did not work" in page.text)
"""
    tried = python(site, "-c", script, PUBLIC_URL="", OIDC_ISSUER=f"{site.provider.url}/api/nothing")
    assert tried.stdout == "502 True\n"
    assert "404" in tried.stderr
