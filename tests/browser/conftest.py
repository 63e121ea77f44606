import pytest

from tests.browser.chromium import running_chromium, watched_page
from tests.browser.lab import running_lab


# Playwright keeps an event loop running, which tests outside this folder must not inherit.
@pytest.fixture(scope="module")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens pages, each as another person. None may reach outside this machine."""
    pages = []

    def open_page(**options):
        pages.append(watched_page(browser, **options))
        return pages[-1]

    yield open_page
    for page in pages:
        page.context.close()
    assert [url for page in pages for url in page.outside_requests] == []


@pytest.fixture(scope="session")
def lab():
    with running_lab() as lab:
        yield lab


@pytest.fixture(scope="module")
def notebook(lab, browser):
    """One notebook for a module's tests, since a page and a kernel take seconds to start."""
    page = watched_page(browser, permissions=["clipboard-read", "clipboard-write"])
    with lab.notebook(page) as notebook:
        yield notebook
    page.context.close()
    assert page.outside_requests == []
