"""A team with an extension, on a prompting track."""

from datetime import timedelta

import pytest
from django.utils import timezone

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.prompting.models import Pair
from datajoust_challenges.teams import extensions
from tests.support.site import change, confirming


def test_only_the_team_goes_on_and_its_late_pair_counts(board, player, raters, olga):
    ada, bob = player("ada"), player("bob")
    ada.generate("the sea"), bob.generate("the sun")
    round_, team = change(board.round, closes_at=timezone.now(), reveal_at=None), ada.viewer.team
    confirming(extensions.extend, olga, team, round_, timezone.now() + timedelta(days=1))
    assert ["<textarea" in one.open("play").text for one in (ada, bob)] == [True, False]
    with pytest.raises(NotAccepted, match="has closed"):
        bob.send("the sky")
    late = ada.submit("the sky")
    confirming(extensions.take_back, olga, team, round_)
    with pytest.raises(NotAccepted, match="has closed"):
        ada.send("the moon")
    assert team.extensions.get().until >= Pair.objects.get().submitted_at  # It was used, so it has only ended.
    for one in raters:
        one.rate(late)
    rows = {row.username: row for row in gradebook(player("olga").viewer, ada.board).rows}
    assert (rows["ada"].rank, rows["ada"].minutes_late, rows["bob"].status) == (1, 1, "no score")
