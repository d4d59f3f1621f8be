import json
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def open_job(page):
    page.get_by_role("link", name="llama-8b-sft", exact=True).click()
    return page.get_by_role("log")


def test_a_live_log_is_followed_searched_and_downloaded(page):
    log = open_job(page)
    expect(log).to_contain_text("master-0")
    expect(log).to_contain_text("worker-0")
    page.get_by_role("link", name="Log of llama-8b-sft-worker-0").click()
    expect(log).to_contain_text("This log is simulated")
    expect(log).not_to_contain_text("master-0")
    expect(log.locator(".ink-3", has_text="WARNING")).to_have_count(1)
    expect(log).not_to_have_text(log.text_content())

    page.get_by_label("Search the log").fill("NO <PAD>")
    page.get_by_role("link", name="Full page").click()
    expect(log.locator("mark")).to_have_text("no <pad>")
    expect(log.locator("> div:visible")).to_have_count(1)
    assert Axe().run(page).violations_count == 0
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "llama-8b-sft-worker-0.log"
    assert "This log is simulated" in Path(download.value.path()).read_text()


def test_whatever_is_printed_stays_text_and_stays_bounded(page):
    sockets = []
    page.route_web_socket("**/log/*", lambda socket: sockets.append(socket))
    log = open_job(page)
    while not sockets:
        page.wait_for_timeout(20)

    def prints(*texts, kind=""):
        sockets[0].send(json.dumps({"lines": [[1, text, kind, "pod"] for text in texts]}))

    prints(
        "<img src=x> \x1b]8;;https://a.test\x07link\x1b]8;;\x07\x1b[2K \x1b[38;5;196mred", "still\x1b[m not"
    )
    prints("10%", kind="open")
    prints("90%", kind="open")
    expect(log.locator(".text")).to_have_text(["<img src=x> link red", "still not", "90%"])
    expect(log.locator(".ink-1")).to_have_text(["red", "still"])

    prints(*map(str, range(4000)))
    expect(log.locator("> div")).to_have_count(3000)
    log.evaluate("element => element.scrollTo(0, 0)")
    expect(page.get_by_role("button", name="Follow")).to_be_visible()
    prints(*["x" * 4000] * 200)
    expect(log.locator(".text").first).to_have_text("1000")
    page.get_by_role("button", name="Follow").click()
    expect(log.locator("> div")).to_have_count(150)
