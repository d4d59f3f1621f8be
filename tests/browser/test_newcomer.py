import re

import yaml
from playwright.sync_api import expect

from tests import builders as make


def row(page, name):
    return page.locator("#rows tr").filter(has=page.get_by_role("link", name=name, exact=True))


def tab(page, name):
    return page.get_by_role("navigation", name="States").get_by_role("link", name=name)


def submit(page, manifest):
    page.get_by_role("link", name="New job").click()
    page.get_by_role("link", name="YAML").click()
    page.locator("#manifest").fill(yaml.safe_dump(manifest))
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(manifest["metadata"]["name"])


def confirm(page, button):
    page.get_by_role("dialog").get_by_role("button", name=button).click()


def test_a_newcomer_watches_submits_suspends_prioritises_and_looks_back(page, runyard):
    assert "No kubeconfig was found" in runyard.output
    expect(page.get_by_text("Sandbox.")).to_be_visible()
    for state in ("Running", "Queued"):
        expect(page.locator("#rows .state", has_text=state).first).to_be_visible()

    submit(page, make.job("my-first", queue="gpu", priority="normal", gpus=4))
    expect(page.locator("#head .state")).to_have_text("Running")
    expect(page.locator("#log")).to_contain_text("This log is simulated")
    submit(page, make.job("my-second", queue="gpu", priority="low", gpus=5, seconds=2))
    expect(page.locator("#head")).to_contain_text("1st in line")

    page.goto("/jobs/")
    page.evaluate("window.neverReloaded = true")
    row(page, "my-first").get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("dialog")).to_contain_text("pods will be stopped")
    page.keyboard.press("Escape")
    row(page, "my-second").get_by_role("button", name="Priority").click()
    page.get_by_label("normal (1,000)").check()
    confirm(page, "Change priority")
    expect(row(page, "my-second")).to_contain_text(re.compile("Queued.*normal"))
    row(page, "my-first").get_by_role("button", name="Suspend").click()
    confirm(page, "Suspend job")
    expect(row(page, "my-first")).to_contain_text("Suspended")
    expect(row(page, "my-second")).to_contain_text("Succeeded")
    row(page, "my-first").get_by_role("button", name="Cancel").click()
    confirm(page, "Cancel job")
    expect(row(page, "my-first")).to_contain_text("Cancelled")

    tab(page, "History").click()
    expect(page).to_have_url(re.compile("state=finished"))
    page.get_by_label("Search jobs").press_sequentially("my-")
    expect(page.locator("#rows td > a")).to_have_text(["my-second", "my-first"])
    expect(page).to_have_url(re.compile(r"(?=.*state=finished)(?=.*search=my-)"))
    assert page.evaluate("window.neverReloaded")
    page.get_by_role("link", name="my-first").click()
    told = ["Cancelled", "Cancel by admin", "Suspended", "Suspend by admin", "Running", "Create by admin"]
    expect(page.locator("#timeline .state")).to_contain_text(told)
    page.go_back()
    page.get_by_role("link", name="my-second").click()
    expect(page.locator("#timeline")).to_contain_text("Its priority is now normal.")


def test_an_error_keeps_the_text_and_leads_to_its_line(page, tmp_path):
    page.goto("/jobs/new/yaml/")
    editor, source = (
        page.locator("#manifest"),
        yaml.safe_dump(make.job("from-a-file")) + "  tempalte: {}\n",
    )
    (tmp_path / "job.yaml").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    page.get_by_label("Open a file").set_input_files(tmp_path / "job.yaml")
    expect(editor).to_have_value(source)
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=f"Line {len(source.splitlines())}").click()
    assert editor.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)") == "  tempalte: {}"
    page.reload()
    expect(editor).to_have_value(source)
    page.get_by_role("button", name="Example PyTorchJob").click()
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#feedback")).to_contain_text("would accept it")


def test_selection_and_focus_survive_updates_and_bulk_answers_for_each(page):
    for name in ("bulk-a", "bulk-b"):
        submit(page, make.job(name, gpus=0))
    page.goto("/jobs/?search=bulk-")
    page.get_by_label("Select all").check()
    row(page, "bulk-a").get_by_role("checkbox").focus()
    other = page.context.new_page()
    other.goto("/jobs/?name=bulk-a")
    row(other, "bulk-a").get_by_role("button", name="Suspend").click()
    confirm(other, "Suspend job")
    submit(other, make.job("bulk-c", gpus=0))
    other.close()
    expect(page.locator("#rows td > a")).to_have_text(["bulk-c", "bulk-b", "bulk-a"])
    expect(row(page, "bulk-a")).to_contain_text("Suspended")
    expect(row(page, "bulk-a").get_by_role("checkbox")).to_be_focused()
    expect(page.locator(".bulk")).to_contain_text("2 selected")
    page.locator(".bulk").get_by_role("button", name="Suspend").click()
    confirm(page, "Suspend jobs")
    expect(page.get_by_role("dialog").locator(".state")).to_have_text(
        ["Unchanged", re.compile("Done|Pending")]
    )


def test_sorting_and_paging_are_in_the_url_and_stay_live(page):
    page.goto("/jobs/?limit=3")
    page.get_by_role("link", name="GPUs").click()
    expect(page).to_have_url(re.compile("ordering=-gpus"))
    first = page.locator("#rows td > a").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_url(re.compile("cursor="))
    expect(page.locator("#rows")).not_to_contain_text(first[0])
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("#rows td > a")).to_have_text(first)


def test_the_api_docs_and_the_admin_work_under_the_csp(page):
    page.emulate_media(color_scheme="dark")
    page.goto("/api/v1/docs/")
    expect(page.get_by_text("/api/v1/jobs/bulk/")).to_be_visible()
    expect(page.locator("html")).to_have_class("dark-mode")
    expect(page.get_by_role("link", name="Runyard", exact=True)).to_have_attribute("href", "/")
    page.goto("/admin/jobs/job/")
    expect(page.get_by_role("link", name="PyTorchJob", exact=True)).to_be_visible()


def test_a_second_runyard_on_the_same_data_is_refused(runyard):
    second = runyard.command("up", "--port", "0")
    assert second.returncode == 1
    assert "already running" in second.stderr


def test_a_page_says_that_it_is_stale_and_catches_up_after_a_restart(page, runyard):
    page.evaluate("window.neverReloaded = true")
    runyard.stop()
    expect(page.get_by_text("This page is out of date.")).to_be_visible()
    runyard.start()
    assert runyard.password not in runyard.output
    token = runyard.command("token", "admin").stdout.strip()
    created = page.request.post(
        "/api/v1/jobs/", data=make.job("later", gpus=0), headers={"Authorization": f"Bearer {token}"}
    )
    assert created.ok, created.text()
    expect(row(page, "later")).to_contain_text("Running")
    expect(page.get_by_text("This page is out of date.")).to_be_hidden()
    assert page.evaluate("window.neverReloaded")
