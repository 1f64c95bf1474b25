"""A server with its pages, and tabs of Chromium that note whatever goes wrong in them."""

from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from tests.support.processes import free_address

NASTY = (
    "</script><!--<script>document.title='run'</script><img src=x onerror=alert(1)>\"'&amp;{n}{{ 7*7 }}#?%"
)
PHONE = {"viewport": {"width": 360, "height": 700}}


class Site:
    def __init__(self, ragmeter, **client_options):
        self._ragmeter, self._options, self._http = ragmeter, client_options, free_address()
        self.url = f"http://{self._http}/"
        self.start()

    def start(self):
        self.server = self._ragmeter.spawn("serve", "--listen", "127.0.0.1:0", "--http", self._http)
        self.server.address = self.server.wait_for_log("listening")["address"]
        self.client = self._ragmeter.client(self.server, **self._options)

    def results(self, *task_ids):
        return f"{self.url}#/results/{','.join(task_ids)}"


class Tabs:
    def __init__(self, browser):
        self._browser, self._contexts, self.faults = browser, [], []

    def open(self, url, ready="#stages", **options):
        """Each tab is another person's: it shares no storage with the others."""
        self._contexts.append(self._browser.new_context(offline=url.startswith("file:"), **options))
        page, own = self._contexts[-1].new_page(), urlsplit(url)

        def check_request(request):
            asked = urlsplit(request.url)
            if (asked.netloc or asked.path) != (own.netloc or own.path) and asked.scheme != "blob":
                self.faults.append(request.url)

        page.on("request", check_request)
        # The browser logs every call that the server refuses.
        page.on("console", lambda one: one.text.startswith("Failed to load") or self.faults.append(one.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        expect(page.locator(ready).first).to_be_attached()
        return page

    def close(self):
        for context in self._contexts:
            context.close()


def listed(page):
    """The ids in the list, once it has caught up with the address."""
    page.evaluate("new Promise((resolve) => setTimeout(resolve))")
    expect(page.locator("#questions:not([aria-busy]) #table")).to_be_attached()
    return page.locator(".question a").evaluate_all("(links) => links.map((link) => link.dataset.id)")


def search(page, text):
    page.fill("[name=search]", text)
    page.wait_for_url(lambda url: parse_qs(url.partition("?")[2]).get("search", [""]) == [text])


def opened(page, question_id):
    """The open question, once it is this one."""
    expect(page.locator("dialog[open] .details:not([inert]) .tag").first).to_have_text(question_id)
    return page.locator("dialog")


def open_question(page, question_id):
    page.evaluate(
        "(query) => { location.hash = `${location.hash.split('?')[0]}?${query}` }",
        urlencode({"question": question_id}),
    )
    return opened(page, question_id)
