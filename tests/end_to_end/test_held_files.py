"""A browser's large file, which it sends to `localhost` while the site calls the store `127.0.0.1`."""

import os
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import datajoust
from datajoust_challenges.transfers.uploads import PART_SIZE
from tests.support import id_list

pytestmark = pytest.mark.slow


@pytest.fixture
def serve_options(deployment):
    deployment.environment["DATAJOUST_S3_PUBLIC_URL"] = os.environ["TEST_S3_URL"].replace("127.0.0.1", "localhost")
    return []


@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_it_goes_in_parts_resumes_and_falls_back_on_the_site(site, deployment, browser, folder, tmp_path):
    with datajoust.Client(site.url, site.tokens["olga"]) as client:
        client.publish(folder)
    page = browser(site).context.browser.new_context(base_url=site.url).new_page()
    session = deployment.visitor(site).sign_up("bo").cookies["sessionid"]
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    parts, broken, forms = [], {"2"}, []

    def at_the_store(route):
        parts.append(number := parse_qs(urlsplit(route.request.url).query)["partNumber"][0])
        route.abort() if number in broken else route.continue_()

    def choose(rows):
        (file := tmp_path / "größe & co.csv").write_bytes(id_list(rows) + b" " * (PART_SIZE + 100))
        page.goto("/challenges/pets/submit/")
        page.get_by_label("Your submission").set_input_files(file)
        return file

    def send_and_compare(file):
        page.get_by_role("button", name="Upload and score").click()
        score = datajoust.load(folder).track().evaluate(file).score
        expect(page.locator("#score")).to_have_text(f"{score:.4f}")
        expect(page.locator("main")).to_contain_text(file.name)

    page.route("http://localhost:*/**", at_the_store)
    page.on("request", lambda one: one.method == "POST" and "/submit/" in one.url and forms.append(one.headers))
    file = choose(range(12))
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator(".sending")).to_contain_text("did not get through")
    broken.clear()
    send_and_compare(file)
    assert parts == ["1", "2", "2"]

    broken.add("1")
    send_and_compare(choose(range(20)))
    assert ["datajoust-held" in headers for headers in forms] == [True, False]
    left = "from datajoust_challenges.transfers.models import Upload; print(Upload.objects.count())"
    assert deployment.manage("shell", "-v0", "-c", left) == "0\n"
