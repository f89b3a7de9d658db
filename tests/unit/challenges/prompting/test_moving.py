import pytest

from datajoust_challenges.prompting import decisions
from datajoust_challenges.prompting.generation import image_of
from datajoust_challenges.prompting.models import Attempt, Output
from tests.support.archives import bundle, every_board, imported, unpacked
from tests.support.site import ago, change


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
