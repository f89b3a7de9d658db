import pytest
from playwright.sync_api import expect

from tests.support import editing, id_list
from tests.support.deployments import embedded_only

pytestmark = pytest.mark.thorough
DROP = """async (zone, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
WATCH = "status => new MutationObserver(() => window.told = status.textContent).observe(status, {childList: true})"


@embedded_only
def test_from_a_dropped_file_through_an_objection_to_a_changed_final_board(site, deployment, browser, folder):
    with editing(folder) as document:
        document["rounds"][0]["review"] = {"finalists": 2}
    pages = {}
    for name in ("cheat", "fair", "judge"):
        visitor, pages[name] = deployment.visitor(site).sign_up(name), browser(site)
        pages[name].context.add_cookies([{"name": "sessionid", "value": visitor.cookies["sessionid"], "url": site.url}])
    cheat, fair, judge = pages.values()
    deployment.manage("publish", folder, "--organizer", "judge")
    judge.goto("/challenges/pets/leaderboard/")

    for page, rows in ((cheat, range(30)), (fair, range(4))):
        page.goto("/challenges/pets/submit/")
        page.locator(".drop").evaluate(DROP, id_list(rows).decode())
        page.locator(".sending p").evaluate(WATCH)
        page.get_by_role("button", name="Upload and score").click()
        expect(page.locator("#score")).to_be_visible()
        assert (page.evaluate("told"), "/submissions/" in page.url) == ("Uploaded. Checking it…", True)
    teams = judge.locator("tbody tr:not(.baseline) th")
    expect(teams).to_contain_text(["cheat", "fair"])  # without a reload

    judge.goto("/challenges/pets/console/rounds/round-1/close/")
    judge.get_by_role("button", name="Close now").click()
    judge.get_by_label("I understand").check()
    judge.get_by_role("button", name="Close now").click()
    expect(judge.get_by_text("is closed.")).to_be_visible()

    def open_review(page, link):
        for _ in range(200):
            page.goto("/challenges/pets/review/")
            if page.get_by_role("link", name=link).count():
                return page.get_by_role("link", name=link).click()
            page.wait_for_timeout(300)
        raise AssertionError(f"No link {link} appeared.")

    for page, method in ((cheat, "We read the test labels."), (fair, "The first four rows.")):
        open_review(page, "Describe your method")
        page.get_by_label("Method").fill(method)
        page.get_by_label("Code link").fill("https://code.example/method")
        page.get_by_role("button", name="Save the description").click()
    open_review(cheat, "Review the entry of fair")
    cheat.get_by_role("button", name="Sign off as reviewed").click()
    open_review(fair, "Review the entry of cheat")
    expect(fair.get_by_text("We read the test labels.")).to_be_visible()
    fair.get_by_text("Raise an objection").click()
    fair.get_by_label("The rule that it breaks").fill("Use only the kit's data.")
    fair.get_by_label("Grounds").fill("Its own description says otherwise.")
    fair.get_by_role("button", name="File the objection").click()
    expect(fair.get_by_role("heading", name="Objection 1 Open")).to_be_visible()
    cheat.goto(fair.url)
    cheat.get_by_label("Reply").fill("Only a little.")
    cheat.get_by_role("button", name="Send the reply").click()

    open_review(judge, "Decide objection 1")
    expect(judge.get_by_text("Only a little.")).to_be_visible()
    judge.get_by_label("Upheld: the entry is withdrawn").check()
    judge.get_by_label("Reason").fill("A little is too much.")
    judge.get_by_role("button", name="Record the decision").click()
    public = browser(site)
    public.goto("/challenges/pets/leaderboard/")
    expect(public.locator("tbody tr:not(.baseline) th")).to_contain_text(["cheat", "fair"])
    open_review(judge, "Reveal now")
    judge.get_by_role("button", name="Reveal now").click()
    judge.get_by_label("I understand").check()
    judge.get_by_role("button", name="Reveal now").click()

    final = public.locator("tbody tr:not(.baseline)")
    expect(final).to_have_count(1)
    expect(final).to_contain_text("fair")
    expect(final).to_contain_text("Reviewed")
    public.get_by_role("link", name="Read the review").click()
    expect(public.get_by_role("row").filter(has_text="Withdrawn")).to_contain_text("cheat")
