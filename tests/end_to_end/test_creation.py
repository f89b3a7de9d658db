import json

import pytest
from playwright.sync_api import expect

import datajoust
from datajoust.data.archives import MAX_BYTES
from datajoust.prepare.recipe import example_of
from tests.support import written
from tests.support.deployments import embedded_only, output_of
from tests.support.media import training_set

pytestmark = pytest.mark.slow


@embedded_only
def test_a_large_training_set_gets_the_kits_score_by_command_and_in_the_browser(
    site, deployment, browser, cli, tmp_path
):
    folder = written(example_of("creation"), tmp_path / "digits")
    upload = tmp_path / "mine.zip"
    upload.write_bytes(training_set(datajoust.load(folder).track(), "public", MAX_BYTES + 2**21).content)
    assert upload.stat().st_size > MAX_BYTES + 2**20  # more than any other benchmark takes
    site.be("olga")
    output_of(cli("publish", folder))
    site.be("ada")
    output_of(cli("join", "digits"))
    output_of(cli("download", "digits", "--output", tmp_path / "kit"))
    offline = json.loads(output_of(cli("evaluate", tmp_path / "kit", upload, "--json")))
    printed = output_of(cli("submit", "digits", upload, "--wait", "--json"))
    online = json.loads(printed)
    assert online["results"]["dev"]["tasks"] == offline["tasks"]
    assert "taken.png" not in printed

    page, bo = browser(site), deployment.visitor(site).sign_up("bo")
    page.context.add_cookies([{"name": "sessionid", "value": bo.cookies["sessionid"], "url": site.url}])
    page.goto("/challenges/digits/data/")
    page.get_by_role("link", name="Browse the data").click()
    expect(page.get_by_role("list", name="Rows").get_by_role("img").first).to_have_js_property("naturalWidth", 8)
    page.get_by_role("link", name="Submit", exact=True).click()
    page.get_by_label("Your submission").set_input_files(upload)
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#score")).to_have_text(f"{online['score']:.4f}")
    assert "taken.png" not in page.content()

    with datajoust.Client(site.url, site.tokens["olga"]) as client:
        client.export("digits", "submissions.json", tmp_path / "all.json")
    assert {one["team"] for one in json.loads((tmp_path / "all.json").read_text()) if one["flagged"]} == {"ada", "bo"}
