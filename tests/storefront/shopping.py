"""A browser's page with a record of what it sent to suchlike, and a site for it to visit."""

from urllib.parse import urlsplit

from playwright.sync_api import expect
from werkzeug import Response

from serving import eventually


class Shopper:
    def __init__(self, context):
        self.context = context
        self.faults = []
        # The route and the body of each POST to the service.
        self.sent = []
        context.on("request", self._record)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("dialog", self._dismiss)
        context.on("console", self._check_policy)
        self.page = context.new_page()

    def _record(self, request):
        path = urlsplit(request.url).path
        if request.method == "POST" and path.startswith("/v1/"):
            self.sent.append((path.removeprefix("/v1/"), request.post_data_json))

    def _dismiss(self, dialog):
        self.faults.append(f"A dialog: {dialog.message}")
        dialog.dismiss()

    def _check_policy(self, message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            self.faults.append(message.text)

    def bodies(self, route):
        return [body for sent_to, body in self.sent if sent_to == route]

    def events(self):
        return [event for body in self.bodies("events") for event in body["events"]]

    def wait_until(self, condition):
        """Playwright hears from the browser only during its own calls, so each try makes one."""
        return eventually(lambda: self.page.wait_for_timeout(1) or condition(), seconds=30)

    def settle(self):
        """Wait until every list of the page has had its answer."""
        self.page.wait_for_load_state()
        waiting = "suchlike-list:is(:not([data-state]), [data-state=loading])"
        expect(self.page.locator(waiting)).to_have_count(0)

    def visit(self, address):
        self.page.goto(address)
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    def titles(self, scenario):
        self.settle()
        return self.page.locator(f"suchlike-list[scenario={scenario}] .name").all_inner_texts()

    def stored(self):
        return self.page.evaluate("({...localStorage, ...sessionStorage})")


class Site:
    """A WSGI app whose home page is whatever a test has written. Its other pages are blank."""

    def __init__(self, address):
        self.address = address
        self.html = ""
        self.headers = {}

    def __call__(self, environ, start_response):
        html = self.html if environ["PATH_INFO"] == "/" else ""
        return Response(html, headers=self.headers, mimetype="text/html")(environ, start_response)
