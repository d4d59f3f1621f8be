import re

import pytest

from tests.proxied.provider import visitor


@pytest.fixture(autouse=True, scope="module")
def _proxy(site):
    with site.nginx(strips=False):
        yield


def stranger(site):
    person = visitor()
    person.verify = site.certificate
    return person


def at_the_callback(site, name, onward=""):
    person = stranger(site)
    page = person.get(f"{site.url}/oidc/login/", params={"next": onward})
    url = site.provider.sign_in(
        lambda method, url, body: person.request(method, url, json=body), name, page.url
    )
    return person, person.get(url, allow_redirects=False).headers["Location"]


def sign_in(site, name, onward=""):
    person, callback = at_the_callback(site, name, onward)
    return person, person.get(callback)


def username(page):
    return re.search(r"<summary>(.+?)</summary>", page.text)[1]


def test_groups_give_rights_and_take_them_away(site):
    site.provider.add("grace", groups=["speech-team", "choir"])
    grace, page = sign_in(site, "grace", onward="https://elsewhere.invalid/")
    assert (page.url, username(page)) == (f"{site.url}/", "grace")
    assert len(grace.get(f"{site.url}/api/v1/jobs/").json()["results"]) == 3
    assert grace.get(f"{site.url}/admin/").status_code == 403

    site.provider.change("grace", groups=["choir"])
    assert sign_in(site, "grace")[1].status_code == 403
    assert grace.get(f"{site.url}/api/v1/jobs/").json()["results"] == []


def test_someone_in_no_granted_group_is_told_so(site):
    site.provider.add("passer-by", groups=["choir"])
    person, page = sign_in(site, "passer-by")
    assert page.status_code == 403
    assert "none of your groups has a role" in page.text
    assert person.get(f"{site.url}/api/v1/jobs/").status_code == 401


def test_the_subject_decides_and_not_the_name_or_address(site):
    site.provider.add(
        "namesake", groups=["speech-team"], preferred_username="admin", email="admin@example.org"
    )
    name = username(sign_in(site, "namesake")[1])
    assert re.fullmatch(r"admin-\w{6}", name)
    site.provider.change("namesake", groups=["speech-team"], preferred_username="renamed")
    assert username(sign_in(site, "namesake")[1]) == name


def test_a_callback_works_once_and_only_where_it_began(site):
    site.provider.add("alan", groups=["speech-team"])
    alan, callback = at_the_callback(site, "alan")
    assert stranger(site).get(callback).status_code == 400
    assert alan.get(callback).status_code == 200
    assert alan.get(callback).status_code == 400

    alan, callback = at_the_callback(site, "alan")
    assert alan.get(callback.replace("code=", "code=wrong")).status_code == 502
    assert "Signing in at the OIDC provider failed" in site.log.read_text()
