"""The system's Chromium for tests.

    @needs_browser
    async def test_a_page():
        async with browser_page(color_scheme="dark") as page:
            await page.goto(...)

Without Chromium such a test is left out and named, unless REQUIRE_BROWSER is set, as in CI: then it fails.
"""

import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# Well under a test's own deadline, so that a failure names the element that it waited for.
WAIT_MILLISECONDS = 30_000


def needs(present, reason):
    """A mark that leaves the test out where something is missing, but never in CI."""
    return pytest.mark.skipif(not present and not os.environ.get("REQUIRE_BROWSER"), reason=reason)


needs_browser = needs(CHROMIUM, "needs Chromium on PATH")


@asynccontextmanager
async def browser_page(**options):
    """A page in a new browser; `options` are those of `new_context`. An uncaught script error fails."""
    assert CHROMIUM, "Chromium is not on PATH; install it (on Debian: apt-get install chromium)."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        try:
            context = await browser.new_context(**options)
            context.set_default_timeout(WAIT_MILLISECONDS)
            page = await context.new_page()
            errors = []
            page.on("pageerror", lambda error: errors.append(error.message))
            yield page
            assert not errors
        finally:
            await browser.close()
