"""Runyard as a newcomer starts it, in a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, eventually, missing

expect.set_options(timeout=30_000)


class Runyard:
    """`up`, with a home of its own, so that it finds no kubeconfig."""

    def __init__(self, home):
        self.home, self.url = home, ""
        cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
        inherited = {name: value for name, value in os.environ.items() if name != "KUBECONFIG"}
        self.env = inherited | {
            "HOME": str(home),
            "XDG_CACHE_HOME": cache,
            "RUNYARD_DATA_DIR": str(home / "data"),
        }

    def start(self, *arguments):
        log = self.home / "output"
        with log.open("w") as output:
            command = [
                sys.executable,
                "manage.py",
                "up",
                "--port",
                self.url.rpartition(":")[2] or "0",
                *arguments,
            ]
            self.process = subprocess.Popen(command, cwd=ROOT, env=self.env, stdout=output, stderr=output)
        eventually(lambda: "password" in log.read_text() or self.process.poll() is not None, seconds=600)
        self.output = log.read_text()
        assert self.process.poll() is None, self.output
        self.url = re.search(r"is at (\S+)/", self.output)[1]

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(30) == 0
        assert "Traceback" not in (self.home / "output").read_text()

    def command(self, *arguments):
        return subprocess.run(
            [sys.executable, "manage.py", *arguments], cwd=ROOT, env=self.env, capture_output=True, text=True
        )


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        missing("Chromium is not on the PATH, so the browser tests cannot run")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])


@pytest.fixture(scope="package")
def runyard(browser, tmp_path_factory):
    running = Runyard(tmp_path_factory.mktemp("home"))
    running.start()
    running.password = re.search(r"with the password (\S+)", running.output)[1]
    yield running
    running.stop()


@pytest.fixture
def page(browser, runyard):
    """Signed in. A script error or anything that the CSP blocks fails the test."""
    with browser.new_context(base_url=runyard.url) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and errors.append(message.text),
        )
        page.goto("/jobs/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(runyard.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#connection")).to_have_text("Live")
        yield page
        assert errors == []
