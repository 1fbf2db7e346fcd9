"""Real Chromium for the pages."""

import os
import shutil

import pytest

# Without these, Chromium calls home as it starts.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def browser_path():
    names = filter(None, [os.environ.get("CARDPROOF_BROWSER"), "chromium", "chromium-browser", "google-chrome"])
    return next(filter(None, map(shutil.which, names)), None)


# Playwright keeps an event loop running while it lives, which would break `asyncio.run` in later modules.
@pytest.fixture(scope="module")
def browser():
    if not (path := browser_path()):
        pytest.skip("No browser: put chromium on PATH, or name one in CARDPROOF_BROWSER.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh page. A script error, or anything that the content security policy stops, fails the test."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: problems.append(str(error)))
        opened.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield opened
    assert not problems
