"""The machine's own Chromium, kept to loopback."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import TOKEN
from local.processes import TARGET

expect.set_options(timeout=15_000)
NAMES = [
    os.environ.get("CHROMIUM"),
    "chromium",
    "chromium-browser",
    "google-chrome",
    TARGET / "browser/chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = next(filter(None, (shutil.which(name) for name in NAMES if name)))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    page, trouble = browser.new_page(base_url=site.url), []
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", trouble.append)
    page.on("console", lambda said: "Security Policy" in said.text and trouble.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(site.url) or trouble.append(sent.url))
    yield page
    page.close()
    assert trouble == []


def press(page, *keys):
    """The last key leads to another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def sign_in(page):
    page.goto("/admin/resolve")
    page.get_by_label("Your token").fill(TOKEN)
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("Unlinked Exploits")


def look(page):
    """Waits as a reviewer must, until the page takes decisions and no key has just been pressed."""
    expect(page.locator("[data-decides]").first).to_be_enabled()
    page.wait_for_timeout(350)
