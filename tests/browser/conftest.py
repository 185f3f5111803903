"""The built site, on a loopback server, under a path as GitHub Pages would put it."""

import shutil
from importlib.util import find_spec

import pytest

from tests.helpers import ROOT, need
from website.serve import served


@pytest.fixture(scope="session")
def site():
    need((ROOT / "site/python").is_dir(), "the site: run `python run.py docs`, with npm")
    with served(ROOT / "site") as url:
        yield url


@pytest.fixture(scope="session")
def chromium():
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    need(find_spec("playwright"), "playwright (python run.py dev)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium, site):
    context = chromium.new_context(base_url=site)
    trouble = []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("request", lambda r: r.url.startswith((site, "blob:")) or trouble.append(r.url))
    context.on("response", lambda response: response.status < 400 or trouble.append(response.url))
    yield context.new_page()
    context.close()
    assert trouble == [], "no script error, nothing missing, and nothing from another host"
