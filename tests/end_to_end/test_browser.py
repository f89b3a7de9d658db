import pytest
from playwright.sync_api import expect

import datajoust
from datajoust_platform.demo.challenges import write_demo
from tests.support.deployments import embedded_only, mainly


@mainly("embedded", "production")
def test_sign_up_upload_and_see_the_score_on_the_leaderboard(deployment, browser, tmp_path):
    site = deployment.start("serve", "--port", "0")
    deployment.manage("publish", folder := write_demo("spoken-commands", tmp_path))
    page = browser(site)
    page.goto("/")
    page.get_by_role("link", name="Spoken commands").click()
    expect(page.get_by_text("The voices are synthetic.")).to_be_visible()
    page.get_by_role("link", name="Data", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="pool.csv").first.click()
    subset = tmp_path / "my subset.csv"
    subset.write_text("\n".join(download.value.path().read_text().splitlines()[:26]))

    page.goto(page.locator("a[href*='/words/pool/']").first.get_attribute("href"))
    page.wait_for_function("() => document.querySelector('audio').duration > 0.2")

    page.get_by_role("link", name="Submit", exact=True).click()
    page.get_by_role("link", name="Create an account").click()
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password", exact=True).fill("horse-battery")
    page.get_by_label("Password (again)").fill("horse-battery")
    page.get_by_role("button", name="Create account").click()
    page.get_by_label("Your submission").set_input_files(subset)
    page.get_by_role("button", name="Upload and score").click()

    offline = f"{datajoust.load(folder).track('clips-25').evaluate(subset).score:.4f}"
    expect(page.locator("#score")).to_have_text(offline)
    page.get_by_role("link", name="See the leaderboard").click()
    expect(page.get_by_role("row").filter(has_text="ada")).to_contain_text(offline)
    expect(page.get_by_role("row").filter(has_text="random")).to_contain_text("Baseline")
    check_that_the_open_board_follows(page, deployment.visitor(site).sign_up("bob"), subset)


def check_that_the_open_board_follows(page, bob, subset):
    """Also after the site has once been too busy for it."""
    page.route("**/news/*", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}), times=1)
    page.reload()
    page.evaluate("window.isSamePage = true")
    bob.send_form("/challenges/spoken-commands/submit/?track=clips-25", files={"upload": subset.read_bytes()})
    expect(page.get_by_role("row").filter(has_text="bob")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="You")).to_contain_text("ada")
    assert (page.evaluate("window.isSamePage"), page.get_by_role("link", name="bob").count()) == (True, 0)
    page.locator("#own").get_by_role("link", name="ada").click()
    expect(page.locator("#score")).to_be_visible()


@pytest.mark.slow
@embedded_only
def test_the_page_updates_by_itself_once_a_worker_starts(deployment, browser, folder):
    site = deployment.start("serve", "--port", "0", "--no-worker")
    deployment.manage("publish", folder)
    ada = deployment.visitor(site).sign_up("ada")
    path = ada.upload("pets", b"p0\np1\np2\n")
    page = browser(site)
    page.context.add_cookies([{"name": "sessionid", "value": ada.cookies["sessionid"], "url": site.url}])
    page.goto(path)
    expect(page.get_by_text("waiting for a worker")).to_be_visible()
    deployment.start("worker")
    expect(page.locator("#score")).to_be_visible()
