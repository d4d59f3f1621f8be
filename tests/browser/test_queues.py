from playwright.sync_api import expect

from tests import builders as make
from tests.browser.test_newcomer import confirm, row, submit


def test_a_job_is_moved_up_the_line_and_preempts_another(page):
    page.goto("/jobs/?namespace=speech&state=active&queue=gpu")
    expect(page.locator("#rows td > a")).to_have_text(["whisper-finetune"])  # The short examples have ended.
    submit(page, make.job("holder", queue="gpu", priority="normal", gpus=6))
    expect(page.locator("#head .state")).to_have_text("Running")
    submit(page, make.job("patient", queue="gpu", priority="normal", gpus=6))
    submit(page, make.job("urgent", queue="gpu", priority="low", gpus=6))
    expect(page.locator("#head")).to_contain_text(
        "behind 6 GPUs. Short of quota: it needs 6 GPU (a100), and 0 are free."
    )
    page.get_by_text("What Kueue says").click()
    expect(page.get_by_text("insufficient unused quota")).to_be_visible()

    page.get_by_role("link", name="2nd in line").click()
    expect(page.locator("#rows td > a")).to_have_text(["patient", "urgent"])
    row(page, "urgent").get_by_role("button", name="Priority").click()
    page.get_by_label("high (10,000): 1st in line, and may preempt holder").check()
    confirm(page, "Change priority")
    expect(row(page, "holder")).to_contain_text("Preempted by urgent.")
    expect(page.locator("#holders")).to_contain_text("urgent")

    page.goto("/jobs/?namespace=speech&owner=admin&state=active")
    page.get_by_label("Select all").check()
    page.locator(".bulk").get_by_role("button", name="Cancel").click()
    confirm(page, "Cancel jobs")
    expect(page.locator("#rows tr")).to_have_count(0)
