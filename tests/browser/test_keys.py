import re

from playwright.sync_api import expect


def test_a_job_is_found_selected_and_acted_on_by_keyboard_though_replies_are_lost(page):
    press, dialog = page.keyboard.press, page.get_by_role("dialog")
    page.goto("/queues/")
    press("?")
    expect(dialog).to_contain_text("Keyboard shortcuts")
    press("Escape")
    press("/")
    page.keyboard.type("llama-\n")
    page.wait_for_url(re.compile("/jobs/.search=llama-"))
    for key in ("j", "j", "k", "x"):
        press(key)
    expect(page.locator("#rows tr").first.get_by_role("checkbox")).to_be_checked()
    press("Escape")
    expect(page.locator(".bulk")).to_be_hidden()

    press("c")
    confirm = dialog.get_by_role("button", name="Cancel job")
    confirm.focus()
    for lose in (lambda route: route.abort(), lambda route: route.fulfill(status=504, body="Timed out")):
        page.route("**/jobs/act/", lose)
        with page.expect_request("**/jobs/act/"):
            press("Enter")
        expect(dialog.get_by_role("alert")).to_contain_text("safe to try again")
        expect(confirm).to_be_focused()
        dialog.get_by_role("alert").evaluate("notice => notice.remove()")
    press("Escape")
    press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("llama-")
