import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import Site, Tabs
from tests.support.processes import Ragmeter

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def tabs(browser):
    """Fails the test if a page throws, logs, breaks its policy or asks another host for anything."""
    opened = Tabs(browser)
    yield opened
    opened.close()
    assert opened.faults == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One server for all the tests that need no settings."""
    ragmeter = Ragmeter(tmp_path_factory.mktemp("site"))
    yield Site(ragmeter)
    ragmeter.close()


@pytest.fixture(params=["file", "server"])
def show(request, site, tabs, tmp_path):
    """Opens the results of some tasks, once as a report and once on the server."""

    def open_results(*task_ids, **options):
        if request.param == "server":
            return tabs.open(site.results(*task_ids), **options)
        (path := tmp_path / "report.html").write_text(site.client.report(*task_ids), "utf-8")
        return tabs.open(path.as_uri(), **options)

    return open_results
