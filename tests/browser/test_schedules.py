from playwright.sync_api import expect

from tests.browser.test_form import start
from tests.browser.test_newcomer import confirm, row


def test_a_schedule_is_created_suspended_resumed_triggered_edited_and_deleted(page):
    start(page, "PyTorch", "retrain")
    page.get_by_label("Run on a schedule").check()
    page.get_by_role("button", name="Weekdays").click()
    page.get_by_label("Time zone").fill("Europe/Paris")
    expect(page.locator("#feedback")).to_contain_text("At 09:00 on Monday to Friday Europe/Paris")
    expect(page.get_by_role("list", name="Next runs").get_by_role("listitem")).to_have_count(5)
    page.get_by_label("Schedule", exact=True).fill("0 9 1 13 *")
    expect(page.locator("#feedback")).to_contain_text("In the month field")
    page.get_by_label("Schedule", exact=True).fill("0 9 1 1 *")
    expect(page.locator("#preview")).to_contain_text("CRON_TZ=Europe/Paris 0 9 1 1 *")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("retrain Cron of PyTorchJob")

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Schedules").click()
    for verb, state in (("Suspend", "Suspended"), ("Resume", "Active")):
        row(page, "retrain").get_by_role("button", name=verb).click()
        confirm(page, f"{verb} schedule")
        expect(row(page, "retrain").locator("td").first).to_have_text(state)
    row(page, "retrain").get_by_role("button", name="Run now").click()
    confirm(page, "Run now")
    expect(page.locator("#head .state")).to_have_text("Running")
    page.locator("#facts").get_by_role("link", name="retrain").click()
    expect(page.locator(".slots")).to_contain_text("by admin")

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Image", exact=True).fill("trainer:2")
    expect(page.locator(".diff .gi")).to_contain_text(["trainer:2", "trainer:2"])
    expect(page.locator(".diff .gi")).to_have_count(2)
    page.get_by_role("button", name="Save", exact=True).first.click()
    page.get_by_role("button", name="Delete").click()
    confirm(page, "Delete schedule")
    expect(page.locator("#head .state")).to_have_text("Deleted")
    expect(page.locator(".slots .state")).to_have_text("Running")


def test_a_past_job_becomes_a_schedule(page):
    page.goto("/jobs/?name=wer-eval")
    page.get_by_role("link", name="wer-eval", exact=True).click()
    page.get_by_role("link", name="Schedule it").click()
    expect(page.locator("#feedback")).to_contain_text("Every day at 02:00")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("wer-eval CronJob of Job")
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Weekly").click()
    expect(page.locator(".diff .gi")).to_have_text(["+schedule: 0 2 * * sun"])
