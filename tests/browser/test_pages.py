import pytest
from axe_playwright_python.sync_playwright import Axe

MODES = [("light", 1280), ("dark", 1280), ("light", 375)]
# Axe is slow, so each mode takes every third page. Those that look alike are neighbours.
PAGES = [
    *("/jobs/", "/schedules/", "{queue}"),
    *("/jobs/{failed}/", "{schedule}", "/jobs/{running}/"),
    *("/jobs/new/", "/jobs/new/yaml/", "/jobs/new/?scheduled=on"),
    *("/jobs/new/import/", "/jobs/new/templates/", "/schedules/next-day/"),
    *("/", "/queues/", "/usage/"),
    *("/compare/?uid={failed}", "/compare/?uid={failed}&uid={running}", "{log}"),
    *("/cluster/", "/notifications/", "/tokens/"),
    *("/password/", "/login/", "/nothing-here/"),
]


def addresses(page):
    found = {}
    for state in ("failed", "running"):
        page.goto(f"/jobs/?state={state}")
        found[state] = page.locator("#rows [name=uid]").last.get_attribute("value")
    page.goto(f"/jobs/{found['running']}/")
    found["log"] = page.locator("#log-page").get_attribute("href")
    page.goto("/queues/")
    found["queue"] = page.get_by_role("link", name="nlp", exact=True).get_attribute("href")
    page.goto("/schedules/")
    found["schedule"] = page.locator("#rows td > a").first.get_attribute("href")
    return [each.format(**found) for each in PAGES]


@pytest.mark.parametrize(("scheme", "width"), MODES)
def test_pages_are_accessible_and_fit(page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    urls = addresses(page)
    checked = urls[MODES.index((scheme, width)) :: len(MODES)]
    for url in urls if width < 720 else checked:  # Every page must fit a phone.
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url
        if url in checked:
            found = Axe().run(page)
            assert found.violations_count == 0, f"{url}: {found.generate_report()}"


def test_a_page_comes_compressed_and_no_file_outlives_its_version(page):
    assert page.request.get("/jobs/").headers["content-encoding"] == "gzip"
    export = page.locator("#export").get_attribute("href")
    assert "content-encoding" not in page.request.get(export).headers  # A stream.
    sheet = page.locator("link[rel=stylesheet]").get_attribute("href")
    ours, older = page.request.get(sheet), page.request.get(f"/static/{'0' * 12}/runyard.css")
    assert ours.headers["content-encoding"] == "gzip"
    assert "immutable" in ours.headers["cache-control"]
    assert older.headers["cache-control"] == "no-store"
    assert "max-age=0" in page.request.get("/static/admin/css/base.css").headers["cache-control"]
