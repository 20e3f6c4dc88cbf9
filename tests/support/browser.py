"""Real Chromium, driven by Playwright, that talks to nobody on its own."""

import os
import shutil
from contextlib import contextmanager

import pytest

_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)


@contextmanager
def chromium():
    """The system's browser. Skips the test where it is absent."""
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        # Playwright passes --no-sandbox when this is off. Chromium refuses to sandbox as root.
        browser = playwright.chromium.launch(
            executable_path=path, args=list(_QUIET), chromium_sandbox=os.geteuid() != 0
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def watched_page(browser, width=1400, height=900, **options):
    """A page, the errors and dialogs that it raises, and the URLs that it asks for."""
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    page = context.new_page()
    errors, requests = [], []
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: (errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    try:
        yield page, errors, requests
    finally:
        context.close()
