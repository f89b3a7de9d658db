import json
import re

import pytest
from django.utils.html import strip_tags

import datajoust
from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.folders import publish_folder
from tests.support import add_subgroups, editing, selection_folder, write_acquisition, write_debugging, written
from tests.support.accessibility import serious_findings
from tests.support.closed_division import signed_in
from tests.support.racing import write_data_only
from tests.support.site import ago, change, send_upload, worked


def scored_page(folder, client, user):
    board = publish_folder(folder).challenge.current_round().boards.get()
    submission = send_upload(user, board, datajoust.load(folder).track().baseline("random"))
    worked(submission.evaluations.get())
    client.force_login(user)
    return board, submission.get_absolute_url()


def test_a_scored_repair_curve_is_sealed_until_every_round_on_its_data_has_ended(db, sent, tmp_path, client, person):
    folder = written(write_debugging, tmp_path / "c")
    with editing(folder) as document:
        document["rounds"].append({"name": "later", "opens": "2999-01-01T00:00Z"})
    board, address = scored_page(folder, client, person("ada"))
    assert 'class="plot"' in client.get(address, {"split": "dev"}).text
    for round_ in board.round.challenge.rounds.all():
        page = client.get(address).text
        assert "give away hidden data" in page
        assert 'class="plot"' not in page
        change(round_, opens_at=ago(days=1), closes_at=ago(seconds=1))
    assert 'class="plot"' in client.get(address).text


def test_spend_and_accuracy_are_drawn_by_market(db, sent, tmp_path, client, person):
    _, address = scored_page(written(write_acquisition, tmp_path / "c"), client, person("ada"))
    page = client.get(address).text
    assert "Spend and accuracy by market" in page
    assert page.count("<rect") == 2 + 2 * 3


@pytest.mark.parametrize("ladder", [False, True])
def test_subgroups_are_shown_only_with_their_split(db, sent, tmp_path, client, person, ladder):
    folder = add_subgroups(selection_folder(tmp_path / "c"), rank_by="worst-subgroup", ladder=ladder)
    board, address = scored_page(folder, client, ada := person("ada"))

    def shown():
        token = {"Authorization": f"Bearer {Token.issue(ada, 'test')}"}
        results = client.get(f"/api/v1{address.rstrip('/')}", headers=token).json()["results"]
        by_api = {split for split, result in results.items() if "north" in json.dumps(result)}
        assert by_api == {split for split in results if "north" in client.get(address, {"split": split}).text}
        return by_api

    assert shown() == ({"dev"} if ladder else {"dev", "public"})
    assert "Macro F1 of the worst subgroup" in client.get(board.get_absolute_url()).text
    change(board.round, opens_at=ago(days=1), closes_at=ago(seconds=2), reveal_at=ago(seconds=1))
    assert shown() == {"dev", "public", "private"}


def test_a_waiting_page_asks_less_often_as_it_waits(submit, person, client):
    client.force_login(person("ada"))
    evaluation = submit("ada")
    for waited, pause in {-60: 100, 2: 500, 11: 2000}.items():
        address = change(evaluation, created_at=ago(seconds=waited)).submission.get_absolute_url()
        assert f'hx-trigger="every {pause}ms' in client.get(address).text


def words(page, start, end):
    return " ".join(strip_tags(page.text.partition(start)[2].partition(end)[0]).split())


def test_the_splits_stand_side_by_side_and_the_private_one_only_after_the_reveal(board, submit, person):
    rival, mine = submit("ada", range(9), score=True), submit("ada", range(30), score=True)
    dev, public, private = (f"{mine.scores.get(split=split).value:.4f}" for split in ("dev", "public", "private"))
    client, address = signed_in(person("ada")), mine.submission.get_absolute_url()

    def shown():
        listing = client.get("/challenges/pets/submissions/")
        assert "higher is better" in listing.text
        assert "on other rows, and because one that you tune on flatters you. The kit prints the dev" in listing.text
        by_api = client.get("/api/v1/challenges/pets/submissions").json()["items"][0]["score_texts"]
        return words(client.get(address), 'aria-label="Split">', "</nav>"), words(listing, "<tbody>", "</tr>"), by_api

    result, row, by_api = shown()
    assert result.startswith(f"Dev {dev} The kit prints this Public {public} For the live leaderboard Private Hidden")
    assert (f"{dev}{public}Hidden" in row.replace(" ", ""), by_api) == (True, {"dev": dev, "public": public})
    offered = words(client.get(address, {"split": "dev"}), 'name="with">', "</select>")
    assert offered.endswith(f"(dev {rival.scores.get(split='dev').value:.4f})")
    change(board.round, opens_at=ago(days=1), closes_at=ago(seconds=2), reveal_at=ago(seconds=1))
    result, row, by_api = shown()
    assert (f"Private {private}" in result, f"{dev}{public}{private}" in row.replace(" ", "")) == (True, True)
    assert by_api["private"] == private


def test_a_track_of_whole_tasks_says_so_and_that_lower_is_better(db, sent, tmp_path, client, person):
    _, address = scored_page(written(write_debugging, tmp_path / "c"), client, person("ada"))
    line = words(client.get(address), 'id="why-they-differ">', "</p>")
    assert "lower is better. The scores differ because each split has tasks or test rows of its own" in line


@pytest.mark.thorough
@pytest.mark.any_database
def test_a_phone_shows_every_column_and_the_cost(db, sent, tmp_path, client, person, settings):
    settings.QUEUE_PRICES = {"scoring": 3}
    board, address = scored_page(written(write_data_only, tmp_path / "c", tasks="ab"), client, person("ada"))
    change(board.round, opens_at=ago(days=1), closes_at=ago(seconds=2), reveal_at=ago(seconds=1))
    pages = {one: client.get(one).text for one in (board.get_absolute_url(), address, "/challenges/c/submissions/")}
    assert "$0.0" in pages[board.get_absolute_url()]
    # Without the script that stacks it, the same board must be found wanting.
    pages["bare"] = pages[board.get_absolute_url()].replace("site.js", "none.js")
    [finding] = serious_findings(pages)
    assert re.match(r"bare: cut off at 360 pixels: .*\$0\.0", finding)
