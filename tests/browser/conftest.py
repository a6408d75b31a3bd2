import os

import pytest
from playwright.sync_api import expect

from tools.browser import NoBrowser, open_lab, open_page


def opened(browser):
    try:
        with browser as it:
            expect.set_options(timeout=60_000)
            yield it
    except NoBrowser as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def lab():
    yield from opened(open_lab())


@pytest.fixture
def offline_page():
    yield from opened(open_page(offline=True))
