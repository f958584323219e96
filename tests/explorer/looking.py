"""What the browser tests do with a page."""

import re

from playwright.sync_api import expect

from serving import PATIENCE

HOSTILE = "</script><script>alert(1)<marquee onstart=alert(2)>"
SECRET_KEY = "secret" * 4
PUBLIC_KEY = "public" * 4


def watched(page):
    """Yield a page, and fail on a console error, a dialog or a request beyond loopback."""
    page.faults = faults = []
    local = ("http://127.0.0.1:", "data:", "file:", "blob:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def excuse(page, pattern):
    """Forget the refused requests that a test has caused, which Chromium logs as errors."""
    page.faults[:] = [fault for fault in page.faults if not re.search(pattern, fault)]


def settle(page):
    expect(page.locator("main h1")).to_be_attached()
    expect(page.locator("[aria-busy=true], .loading")).to_have_count(0, timeout=PATIENCE * 1000)


def visit(page, server, view):
    """Open a view, and wait until it has taken the place of the one before and has loaded."""
    address = f"{server.url}/#/{view}"
    page.evaluate("document.querySelector('main')?.replaceChildren()")
    if page.url == address:
        page.reload()
    else:
        page.goto(address)
    settle(page)


def sign_in(page, server, view, key):
    visit(page, server, view)
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    expect(page.locator(".gate")).to_have_count(0)
    settle(page)
    excuse(page, "status of 401")


def open_tab(page, name):
    tab = page.get_by_role("navigation").get_by_role("link", name=name)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")
    settle(page)


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def column(place, name):
    return place.locator(f".column[data-name='{name}']")


def shown(place):
    return place.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.id)")


def expect_cards(place, ids):
    """Wait until the cards are these items, in this order."""
    assert ids
    for at, item in enumerate(ids):
        expect(place.locator(".card").nth(at)).to_have_attribute("data-id", item)
    expect(place.locator(".card")).to_have_count(len(ids))


def pick(place, name, text):
    """Type in a picker and press Enter at once."""
    box = place.get_by_role("combobox", name=name)
    box.fill(text)
    box.press("Enter")
