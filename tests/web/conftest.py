import os
import time
from pathlib import Path

import pytest


@pytest.fixture(scope="module")  # while Playwright runs, no other test can start an event loop
def browser():
    from tests.web.browser import CHROMIUM, chromium

    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it throws, breaks its policy or calls anyone else."""
    contexts, faults = [], []

    def open_page(url, device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def shoot():
    """Checks that nothing sticks out sideways. With FLOCATE_SCREENSHOTS=DIR, saves the view."""

    def shoot(page, name):
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        if folder := os.environ.get("FLOCATE_SCREENSHOTS"):
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.wait_for_timeout(300)
                page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)

    return shoot


@pytest.fixture
def until():
    def until(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "it did not come to pass"
            time.sleep(0.03)
        return result

    return until
