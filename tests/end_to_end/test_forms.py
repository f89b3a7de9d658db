import pytest
from playwright.sync_api import expect

from tests.support.deployments import mainly

pytestmark = pytest.mark.slow
CONSOLE = "/challenges/pets/console/"


@mainly("embedded", "production")
def test_two_tabs_double_clicks_and_going_back(deployment, browser, folder):
    site = deployment.start("serve", "--port", "0", "--no-worker")
    session = deployment.visitor(site).sign_up("judge").cookies["sessionid"]
    deployment.manage("publish", folder, "--organizer", "judge")
    deployment.visitor(site).sign_up("ada").upload("pets", b"p0\np1\np2\n")
    first, plain = browser(site), browser(site, java_script_enabled=False)
    for page in (first, plain):
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    second = first.context.new_page()

    for tab in (first, second):
        tab.goto(f"{CONSOLE}settings/")
    first.get_by_label("only those whom you invite").check()
    first.get_by_role("button", name="Save settings").click()
    expect(first.get_by_text("The settings are saved.")).to_be_visible()
    second.get_by_label("Summary").fill("Typed\nin the other tab")
    second.get_by_role("button", name="Save settings").click()
    expect(second.get_by_role("row", name="Who can see it")).to_contain_text("only those whom you invite")
    second.get_by_role("button", name="Save settings").click()
    expect(second.get_by_text("The settings are saved.")).to_be_visible()
    expect(second.get_by_label("only those whom you invite")).to_be_checked()
    expect(second.get_by_label("Summary")).to_have_value("Typed\nin the other tab")

    plain.goto(f"{CONSOLE}announcements/")
    plain.get_by_label("Title").fill("News")
    plain.get_by_label("Text").fill("Some words")
    plain.get_by_role("button", name="Send").dblclick(delay=10)
    expect(plain.get_by_role("button", name="Remove")).to_have_count(1)

    first.goto(f"{CONSOLE}announcements/")
    first.get_by_label("Title").fill("News")
    first.get_by_label("Text").fill("Some words")
    first.get_by_role("button", name="Send").click()
    expect(first.get_by_role("button", name="Remove")).to_have_count(2)
    first.go_back()
    first.get_by_role("button", name="Send").click()
    expect(first.get_by_text("You had already sent this")).to_be_visible()
    expect(first.get_by_role("button", name="Remove")).to_have_count(2)

    second.goto(f"{CONSOLE}audit/")
    first.goto(f"{CONSOLE}settings/")
    first.get_by_label("only organizers can see it").check()
    first.get_by_role("button", name="Save settings").click()
    expect(first.get_by_text("The settings are saved.")).to_be_visible()
    second.go_back()  # The browser ticks what was ticked when the page was left.
    expect(second.get_by_label("only those whom you invite")).to_be_checked()
    second.get_by_role("button", name="Save settings").click()
    expect(second.get_by_role("row", name="Who can see it")).to_contain_text("only organizers can see it")

    first.goto(f"{CONSOLE}people/")
    first.get_by_role("link", name="ada").click()
    grant, granted = first.get_by_role("button", name="Grant"), first.get_by_text("1 for main")
    grant.dblclick(delay=10)
    expect(granted).to_have_count(1)
    grant.hover()
    first.mouse.down(click_count=2)  # A slow second click, which lands on the next page.
    first.mouse.up(click_count=2)
    first.reload()
    expect(granted).to_have_count(1)
    grant.click()
    expect(granted).to_have_count(2)

    abroad = browser(site, timezone_id="Asia/Tokyo")
    abroad.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    abroad.goto(f"{CONSOLE}new-round/")
    expect(abroad.get_by_label("Time zone")).to_have_value("Asia/Tokyo")

    first.goto("/accounts/tokens/")
    first.get_by_label("Name of a new token").fill("Laptop")
    first.get_by_role("button", name="Make a token").click()
    expect(first.get_by_role("button", name="Revoke")).to_have_count(1)
    first.go_back()
    first.get_by_label("Name of a new token").fill("Laptop")
    first.get_by_role("button", name="Make a token").click()
    expect(first.get_by_text("no second token was made")).to_be_visible()
