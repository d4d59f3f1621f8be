"""The jobs page in Chromium, with a cold cache."""

import shutil

from playwright.sync_api import Browser, sync_playwright

from benchmarks.server import Server

LOADS = 9
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Usable: the rows are painted, and every script has run, so that clicks and keys are answered.
_USABLE = """async () => {
  const painted = await new Promise((resolve) => {
    const look = (list) => list.getEntriesByName("first-contentful-paint").forEach(resolve);
    new PerformanceObserver(look).observe({ type: "paint", buffered: true });
  });
  const [page] = performance.getEntriesByType("navigation");
  return Math.max(painted.startTime, page.domContentLoadedEventEnd) / 1000;
}"""


def cold_load(server: Server) -> tuple[list[float], int]:
    """Seconds until usable, for each load, and the most bytes that one took over HTTP, with headers."""
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        raise RuntimeError("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        _load(browser, server)  # The first also pays for starting the browser.
        loads = [_load(browser, server) for _ in range(LOADS)]
    return [seconds for seconds, _ in loads], max(size for _, size in loads)


def _load(browser: Browser, server: Server) -> tuple[float, int]:
    """In a context of its own, which shares no cache or connection with the last."""
    with browser.new_context() as context:
        for cookie in server.cookie.split("; "):
            name, _, value = cookie.partition("=")
            context.add_cookies([{"name": name, "value": value, "url": server.url}])
        page = context.new_page()
        sizes: list[float] = []
        network = context.new_cdp_session(page)
        network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        network.send("Network.enable")
        page.wait_for_timeout(500)  # Opening a window keeps the browser busy for a while.
        page.goto(f"{server.url}/jobs/")
        seconds: float = page.evaluate(_USABLE)
        page.wait_for_selector("#rows tr")
        page.wait_for_selector("#connection.live")
        return seconds, int(sum(sizes))
