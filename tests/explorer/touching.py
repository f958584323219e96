"""Touches and double clicks. Playwright sends none to Firefox, so it gets their events by script."""

from contextlib import contextmanager

# How far a finger moves up the screen in one swipe, in pixels, and in how many steps.
DISTANCE = 100
STEPS = 5

# Returns whether the page has kept the browser from scrolling.
DISPATCH = """(target, steps) => steps.map(([type, points]) => {
    const touches = points.map(({ id, x, y }) => new Touch({ identifier: id, target, clientX: x, clientY: y }));
    const down = type === "touchend" ? [] : touches;
    const options = { touches: down, changedTouches: touches, bubbles: true, cancelable: true };
    return !target.dispatchEvent(new TouchEvent(type, options)) || getComputedStyle(target).touchAction === "none";
}).includes(true)"""
SECOND_CLICK = """([clientX, clientY]) => document.elementFromPoint(clientX, clientY)
    .dispatchEvent(new MouseEvent("click", { clientX, clientY, detail: 2, bubbles: true, cancelable: true }))"""


def is_firefox(page):
    return page.context.browser.browser_type.name == "firefox"


def tap(element):
    if is_firefox(element.page):
        element.click()
    else:
        element.tap()


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@contextmanager
def double_click(element):
    """Click before the block, and finish the double click after it, on whatever is there then."""
    page = element.page
    x, y = middle(element)
    page.mouse.click(x, y)
    yield
    if is_firefox(page):
        page.evaluate(SECOND_CLICK, [x, y])
    else:
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)


def swipe(element, fingers):
    """Swipe upward from an element's middle, and return what took that: "page" or "element"."""
    page = element.page
    x, y = middle(element)
    path = [
        [{"id": n, "x": x + 50 * n, "y": y - DISTANCE * step / STEPS} for n in range(fingers)]
        for step in range(STEPS + 1)
    ]
    if is_firefox(page):
        moves = [("touchmove", points) for points in path[1:]]
        is_kept = element.evaluate(
            DISPATCH, [("touchstart", path[0]), *moves, ("touchend", path[-1])]
        )
        return "element" if is_kept else "page"

    before = page.evaluate("scrollY")
    session = page.context.new_cdp_session(page)
    moves = [("touchMove", points) for points in path[1:]]
    # Ending with a cancel sets off no fling, which would go on into the next swipe.
    for kind, points in [("touchStart", path[0]), *moves, ("touchCancel", [])]:
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("new Promise(requestAnimationFrame)")
    return "page" if page.evaluate("scrollY") > before else "element"
