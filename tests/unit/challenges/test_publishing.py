import pytest
from django.core.management import CommandError, call_command

import datajoust
from datajoust_challenges.base.rules import NeedsConfirmation
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Challenge, TrackVersion
from tests.support import editing


def test_publishing_again_changes_nothing(board, folder):
    runs = board.baseline_runs.count()
    assert publish_folder(folder).notes == []
    assert TrackVersion.objects.get().sha256 == datajoust.load(folder).track().version
    assert board.baseline_runs.count() == runs


def test_a_track_version_never_changes(board):
    with pytest.raises(TypeError, match="never changes"):
        board.version.save()


def test_a_round_with_submissions_keeps_its_version(board, folder, submit):
    submit("ada", score=True)
    with editing(folder) as document:
        document["tracks"][0]["cap"] = 20
        document["rounds"].append({"name": "second", "opens": "2999-01-01T00:00Z"})
    publication = publish_folder(folder)
    assert "keeps version" in publication.notes[0]
    assert [one.boards.get().version.definition["cap"] for one in publication.challenge.rounds.all()] == [30, 20]


def test_a_folder_with_mistakes_publishes_nothing(db, folder):
    (folder / "data/first/dev.csv").unlink()
    with pytest.raises(CommandError, match=r"challenge\.yaml, line \d+: tracks\[0\]"):
        call_command("publish", folder)
    assert not Challenge.objects.exists()


def test_what_the_folder_drops_goes_unless_it_has_submissions(board, folder, submit):
    submit("ada")
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "spare"})
        document["rounds"].append({"name": "spare", "opens": "2999-01-01T00:00Z"})
    challenge = publish_folder(folder).challenge
    with editing(folder) as document:
        document["tracks"] = [document["tracks"][0] | {"name": "renamed"}]
        document["rounds"] = [{"name": "next", "opens": "2999-01-01T00:00Z"}]
    with pytest.raises(NeedsConfirmation, match="spare is not in the folder, and will be removed") as asked:
        publish_folder(folder)
    assert publish_folder(folder, confirmed=asked.value.token).notes == [
        "Round 1 is not in the folder, and stays because it has submissions."
    ]
    boards = {one.name: [board.track.name for board in one.boards.all()] for one in challenge.rounds.all()}
    assert {name: sorted(tracks) for name, tracks in boards.items()} == {
        "round-1": ["main", "spare"],
        "next": ["renamed"],
    }


def test_publishing_asks_before_it_undoes_what_was_edited_in_the_browser(challenge, folder):
    services.change_settings(None, challenge, needs_approval=True)
    services.change_page(None, challenge, "rules", "Be kind.")
    challenge.rounds.update(final_picks=3)
    publish_folder(folder, tracks_only=True)
    with editing(folder) as document:
        document["rounds"][0]["final_picks"] = 3
    with pytest.raises(NeedsConfirmation) as asked:
        publish_folder(folder)
    assert [text.partition(" changed")[0] for text in asked.value.warnings] == ["The settings", "The page rules"]
    assert Challenge.objects.get().needs_approval
    assert not publish_folder(folder, confirmed=asked.value.token).challenge.needs_approval
    with editing(folder) as document:
        document["team_size"] = 2
    assert publish_folder(folder).challenge.team_size == 2


def test_publishing_asks_before_it_brings_back_a_round_that_was_removed(challenge, folder, organize):
    with editing(folder) as document:
        document["rounds"].append({"name": "spare", "opens": "2999-01-01T00:00Z"})
    publish_folder(folder)
    organize("remove-round", "spare", "--yes")
    with pytest.raises(NeedsConfirmation, match="The round spare changed on the site"):
        publish_folder(folder)


def test_a_folder_still_publishes_after_a_close_and_a_reveal_by_command(challenge, folder, submit, organize):
    submit("ada")
    for step in ("close", "reveal"):
        organize(step, "round-1", "--yes")
    assert "has been revealed" in organize.refusal("grant", "ada", "1")
    before = organize.json("rounds")
    with editing(folder) as document:
        document["team_size"] = 2
    note = "Round 1 has been revealed, so these keys in the folder are ignored: closes, reveal."
    assert [publish_folder(folder).notes for _ in range(2)] == [[note]] * 2
    assert (organize.json("rounds"), Challenge.objects.get().team_size) == (before, 2)
