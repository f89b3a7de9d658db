import json

import pytest

from datajoust_challenges.archives import publicity
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.prompting import decisions
from datajoust_challenges.prompting.generation import image_of
from datajoust_challenges.prompting.models import Attempt, Output
from datajoust_challenges.webhooks import payloads
from tests.support.archives import bundle, every_board, imported, unpacked
from tests.support.site import ago, change, confirming


@pytest.mark.parametrize("track", [{"generator": {"name": "painter", "medium": "image"}, "judge": None}])
def test_ratings_move_to_another_site_and_cannot_be_reproduced(
    board, challenge, player, raters, olga, person, tmp_path, cli
):
    ada = player("ada")
    shown, reported = ada.submit("the sky at noon"), ada.submit("a ripe tomato")
    for rater in raters:
        rater.rate(shown)
        rater.rate(reported)
    decisions.report(raters[0].viewer, reported, "Too much")
    ada.send("not generated yet")

    files = bundle(olga, challenge, "export")
    moved = imported(nina := person("nina"), files)
    assert (shown.file_name in files, reported.file_name in files) == (True, False)
    assert every_board(nina, moved) == every_board(olga, challenge)
    assert every_board(nina, moved)[f"{board.round.name}/{board.track.name}/public/"][0]["score"] == 2
    copy, erased = Output.objects.filter(attempt__team__challenge=moved).exclude(pair=None).order_by("pk")
    assert (image_of(copy), erased.state) == (image_of(shown), "erased")
    assert copy.key != shown.key
    assert Attempt.objects.filter(team__challenge=moved).latest("pk").state == "failed"

    change(board.round, closes_at=ago())
    report = bundle(olga, challenge, "report")
    assert b"people's ratings" in report["README.md"]
    run = cli("reproduce", unpacked(report, tmp_path / "report"))
    assert (run.code, "Reproduced 0 of 1 row." in run.out, "people's ratings" in run.out) == (0, True, True)


def test_results_are_not_published_while_pairs_await_their_ratings(board, challenge, player, raters, olga):
    pair = player("ada").submit("the sky at noon")
    change(board.round, closes_at=ago())
    with pytest.raises(NotAccepted, match=r"can still change: pairs to be rated \(1\)"):
        publicity.publish_results(olga, challenge)
    assert b"It can still change" in b"".join(bundle(olga, challenge, "report").values())
    for rater in raters:
        rater.rate(pair)
    assert confirming(publicity.publish_results, olga, challenge)
    assert b"It can still change" not in b"".join(bundle(olga, challenge, "report").values())


def test_the_news_of_a_failed_prompt_leads_to_its_reason(board, challenge, player, olga):
    player("ada").send("the sky at noon")
    Lease.claim(Attempt, (attempt := Attempt.objects.get()).pk).fail("The key is wrong", for_good=True)
    url = json.loads(payloads.of_failure(attempt, challenge))["data"]["url"]
    assert "The key is wrong" in player("olga").browser.get(url, follow=True).text
