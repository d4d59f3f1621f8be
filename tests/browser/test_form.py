from playwright.sync_api import expect


def start(page, framework, name):
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Framework").select_option(label=framework)
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Image", exact=True).fill("trainer:1")
    page.get_by_label("Command", exact=True).fill("python train.py")
    page.get_by_label("Namespace").fill("nlp")


def submit(page):
    expect(page.locator("#feedback")).to_contain_text("would accept it")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#head .state")).to_have_text("Running")


def test_an_mpi_job_is_checked_as_it_is_typed_then_submitted_and_rerun(page):
    start(page, "MPI", "allreduce")
    expect(page.get_by_label("Launcher Replicas")).to_be_visible()
    expect(page.get_by_label("Master Replicas")).to_be_hidden()
    page.get_by_label("Worker Replicas").fill("2")
    page.get_by_label("Worker Memory").fill("400m")
    expect(page.locator("#feedback")).to_contain_text("Did you mean 400Mi?")
    expect(page.get_by_label("Worker Memory")).to_have_attribute("aria-invalid", "true")
    page.reload()
    page.get_by_role("button", name="Worker, Memory").click()
    expect(page.get_by_label("Worker Memory")).to_be_focused()
    page.get_by_label("Worker Memory").fill("3Gi")
    page.get_by_label("Queue", exact=True).fill("gpus")
    expect(page.locator("#feedback")).to_contain_text("Choose one of: gpu.")
    expect(page.locator(".totals dd")).to_have_text(["3", "0", "0", "6 GiB"])
    page.get_by_label("Queue", exact=True).fill("gpu")
    page.get_by_label("Time limit").fill("90m")
    expect(page.locator("#preview")).to_contain_text("activeDeadlineSeconds: 5400")
    submit(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("allreduce MPIJob")
    expect(page.locator("#facts")).to_contain_text("1 h 30 m")

    page.get_by_role("link", name="Edit and rerun").click()
    page.get_by_label("Worker Replicas").fill("1")
    expect(page.locator(".diff .gi").last).to_contain_text("replicas: 1")
    submit(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("allreduce-r2")


def test_an_mxnet_job_is_saved_as_a_template_and_submitted_from_it(page):
    start(page, "MXNet", "gluon")
    expect(page.locator("#preview")).to_contain_text("DMLC_PS_ROOT_URI")  # Kueue does not take in an MXJob.
    page.get_by_label("Queue", exact=True).fill("")
    expect(page.locator("#preview")).to_contain_text("kind: MXJob")
    page.get_by_text("Save as a template").click()
    page.get_by_label("Name of the template").fill("Gluon baseline")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#feedback")).to_contain_text("Saved the template")
    page.get_by_role("link", name="Templates").click()
    page.get_by_role("link", name="Gluon baseline").click()
    submit(page)
    expect(page.locator("#pods tbody tr")).to_have_count(3)


def test_an_import_opens_in_the_form(page):
    page.goto("/jobs/new/import/")
    page.get_by_label("Job to import").fill(
        "job run --name tf --docker_image tf:2 --worker_resources gpu=2 --insecure"
    )
    page.get_by_role("button", name="Open in the form").click()
    expect(page.get_by_role("listitem")).to_have_text("--insecure")
    expect(page.get_by_label("Worker GPUs")).to_have_value("2")
    expect(page.locator("#preview")).to_contain_text("kind: TFJob")


def test_what_was_typed_follows_a_change_of_cluster(page):
    start(page, "MPI", "travels")
    # As if the first cluster had a class that the second lacks, and suggested another queue.
    page.locator("#pod_priority_class").evaluate("select => select.add(new Option('elsewhere'))")
    page.locator("#queue").evaluate("input => input.value = 'suggested'")
    page.get_by_label("Pod priority").select_option("elsewhere")
    page.goto("/jobs/new/?cluster=runyard-sandbox")
    expect(page.get_by_label("Name", exact=True)).to_have_value("travels")
    expect(page.get_by_label("Namespace")).to_have_value("nlp")
    expect(page.get_by_label("Pod priority")).to_have_value("elsewhere")
    expect(page.get_by_label("Queue", exact=True)).not_to_have_value("suggested")
