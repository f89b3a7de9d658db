"""axe-core in Chromium, on pages as the site served them."""

from urllib.parse import urlsplit

from django.contrib.staticfiles import finders

from tests.support import require_program

LOOKS = [(1280, "light"), (360, "dark")]
# Colours are all that a dark page changes, and what scrolls is all that a narrow one does.
_RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]}}

# The text of each cell that is wholly or partly out of sight, or that is wider than its place. A matrix may scroll.
CUT_OFF = """[...document.querySelectorAll("table:not(.matrix) > tbody > tr > *")].filter(cell => {
  const frame = cell.closest("table").parentElement.getBoundingClientRect(), own = cell.getBoundingClientRect();
  return cell.checkVisibility() && (own.right > frame.right + 2 || cell.scrollWidth > cell.clientWidth + 2);
}).map(cell => cell.innerText)"""
# The heading of each cell of a stacked table that does not show it.
UNLABELLED = """[...document.querySelectorAll("table.stacked > tbody > tr > td")].filter(
  cell => cell.checkVisibility() && cell.dataset.label && getComputedStyle(cell, "::before").content == "none"
).map(cell => cell.dataset.label)"""


def serious_findings(pages):
    """`pages` is HTML by address. A page that is wider than a phone, or that cuts off a column, counts too."""
    from axe_playwright_python.base import AXE_SCRIPT
    from playwright.sync_api import sync_playwright

    def serve(route):
        path = urlsplit(route.request.url).path
        if route.request.is_navigation_request():
            return route.fulfill(body=html, content_type="text/html; charset=utf-8")
        file = path.startswith("/static/") and finders.find(path.removeprefix("/static/"))
        return route.fulfill(path=file) if file else route.fulfill(status=204)

    executable, findings = require_program("chromium", "chromium-browser", "google-chrome"), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page()
        page.route("**/*", serve)
        page.add_init_script(AXE_SCRIPT)
        for address, html in pages.items():  # noqa: B007
            page.goto("http://localhost/")
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            for width, scheme in LOOKS:
                page.set_viewport_size({"width": width, "height": 800})
                page.emulate_media(color_scheme=scheme)
                options = {"resultTypes": ["violations"], **_RULES[scheme]}
                found = page.evaluate("async options => (await axe.run(options)).violations", options)
                serious = (one for one in found if one["impact"] in ("serious", "critical"))
                findings += [f"{address}, {scheme}: {one['id']}: {one['nodes'][0]['html'][:150]}" for one in serious]
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    findings.append(f"{address}: wider than {width} pixels")
                if width < 400 and (cells := page.evaluate(CUT_OFF)):
                    findings.append(f"{address}: cut off at {width} pixels: {cells[:3]}")
                if width < 400 and (headings := page.evaluate(UNLABELLED)):
                    findings.append(f"{address}: without its heading at {width} pixels: {headings[:3]}")
        browser.close()
    return findings
