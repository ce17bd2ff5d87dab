"""A real Chromium for pages on disk. Requests to any host are recorded and refused."""

import os
import re
import shutil

import pytest

MARKUP = '<b id="injected">&amp; $a$ $$ {{x}}</b></title>'
"""A name that shows if it is taken for HTML or a template. It is short enough not to be clipped."""


class Browser:
    def __init__(self, chromium):
        self._chromium, self.outside_requests = chromium, []

    def open(self, path, width=1200):
        self.outside_requests = []
        page = self._chromium.new_page(viewport={"width": width, "height": 800})
        page.set_default_timeout(180_000)  # a busy machine can take longer than the usual 30 s
        page.route(re.compile("^(?!file:|data:)"), self._refuse)
        page.goto(path.as_uri())
        return page

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium")
    if executable is None:
        required = os.environ.get("OUTLIER_CHECKS_REQUIRE_ENGINES") == "1"
        (pytest.fail if required else pytest.skip)("chromium is not on PATH: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield Browser(playwright.chromium.launch(executable_path=executable))
