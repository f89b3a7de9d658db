"""The wrong data file, and the ways back: a track's history, retiring it, and the preview of a zip."""

import shutil
from html import unescape

import pytest

from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.folders import Export, publish_folder
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.submissions.models import BaselineRun, Evaluation
from datajoust_worker.tasks import run_queued_here
from tests.support import editing
from tests.support.pages import form_on, go_ahead
from tests.support.site import ago, change, confirming, zipped

LABELS = "data/first/public.csv"


@pytest.fixture
def wrong(folder, tmp_path):
    """The challenge's folder, with two classes confused in its public labels."""
    path = (copy := shutil.copytree(folder, tmp_path / "wrong")) / LABELS
    path.write_text(path.read_text().replace(",cat", ",dog", 15))
    return copy


@pytest.fixture
def shown(command):
    return lambda: command("ada", "leaderboard", "pets", "--track", "main", "--json").out


def work():
    """With one baseline, since each takes as long as a submission."""
    BaselineRun.objects.exclude(name="random").delete()
    run_queued_here()


def states(organize):
    return [(one["number"], one["state"]) for one in organize.json("versions", "main")]


def test_a_rollback_gives_the_board_as_it_was_and_scores_only_what_is_new(submit, wrong, organize, console, shown):
    submit("ada")
    work()
    before = shown()
    publish_folder(wrong)
    assert states(organize) == [(2, "pending"), (1, "earlier")]
    assert f"  file.{LABELS}: " in organize("versions", "main")
    organize("rescore", "main")
    work()
    assert "1 of 1 done" in organize("rescoring", "main")
    organize("switch", "main")
    assert shown() != before
    assert "Roll back to another" in organize.refusal("discard", "main", "2")
    scored = set(Evaluation.objects.values_list("pk", "finished_at"))
    asked, done = go_ahead(console("console-rollback", "main", "1"), "Roll back")
    assert ("its ranks may change" in asked.text, "is back on version" in done.text) == (True, True)
    assert (shown(), set(Evaluation.objects.values_list("pk", "finished_at"))) == (before, scored)
    assert states(organize) == [(2, "discarded"), (1, "current")]
    listed = [one.submission.team.name for one in console("console-submissions").context["page"]]
    assert (sorted(listed), organize.json("status")["evaluations"]["scored"]) == (["ada", "random"], 2)
    assert organize("rollback", "main", "1").startswith("It was so already")
    with pytest.raises(NeedsConfirmation, match="was discarded, and this makes it current again"):
        publish_folder(wrong)

    new = submit("bob", range(20), score=True).submission
    before, second = shown(), organize.json("versions", "main")[0]["version"]
    assert organize.json("rollback", "main", second[:8], "--yes")["waiting"] == ["round-1"]
    assert shown() == before
    assert list(Evaluation.objects.filter(state="queued").values_list("submission", flat=True)) == [new.pk]
    work()
    assert "olga switched " in organize("rollback", "main", "2", "--yes")
    assert shown() != before
    assert "olga rolled the track main back from version" in organize("rollback", "main", "1", "--yes")
    assert shown() == before
    assert "from 1 to 2" in organize.refusal("rollback", "main", "3")


@pytest.mark.any_database
def test_exports_and_new_rounds_never_get_a_version_that_was_given_up(board, submit, wrong, organize, console):
    submit("ada")
    challenge, right = board.round.challenge, Export(board.round.challenge).blobs
    publish_folder(wrong)
    organize("rescore", "main")
    organize("abandon", "main")
    organize("add-round", "next", "--opens", "2090-01-01")
    assert (Export(challenge).blobs, {one.version for one in challenge.boards()}) == (right, {board.version})

    confirming(publish_folder, wrong, tracks_only=True)  # which moves the empty board at once
    organize("rescore", "main")
    assert "Another round uses it" in console("console-rescoring", "round-1", "main", step="abandon").text
    organize("rescore", "main")
    assert "/discard/" in console("console-versions", "main").text
    assert "is discarded" in form_on(console("console-discard", "main", "2"), "Discard").send().text
    assert Export(challenge).blobs == right
    assert set(challenge.boards().values_list("version", "pending_version")) == {(board.version_id, None)}
    assert organize("discard", "main", "2").startswith("It was so already")


@pytest.mark.any_database
@pytest.mark.parametrize("was_previewed", [False, True])
def test_a_rollback_leaves_a_round_that_ended_on_other_data(board, submit, folder, wrong, organize, was_previewed):
    submit("ada")
    change(board.round, closes_at=ago(seconds=0))
    publish_folder(wrong, tracks_only=True)
    organize("add-round", "next", "--opens", "now", "--yes")
    if was_previewed:
        organize("rescore", "main", "--round", "round-1")
        work()
        organize("abandon", "main", "--round", "round-1")
    with editing(folder) as document:
        document["tracks"][0]["cap"] = 20
    publish_folder(folder, tracks_only=True)
    organize("rollback", "main", "2")
    assert [one["shown_in"] for one in organize.json("versions", "main")] == [[], ["next"], ["round-1"]]


def test_a_retired_track_takes_nothing_and_comes_back_as_it_was(board, folder, submit, organize, console, shown):
    submit("ada", score=True)
    before = shown()
    assert "only track" in organize.refusal("retire", "main", "--yes")
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "spare"})
        document["rounds"].append({"name": "next", "opens": "2999-01-01T00:00Z"})
    publish_folder(folder)

    def rounds_of_main():
        return organize.json("tracks")[0]["rounds"]

    asked, _ = go_ahead(console("console-retire", "main"), "Retire")
    assert "takes no more submissions in Round 1" in asked.text
    with pytest.raises(NotAccepted, match="is retired"):
        submit("ada")
    assert "is retired, so no round gains it" in confirming(publish_folder, folder).notes[0]
    assert organize.json("add-round", "last", "--opens", "3000-01-01")["tracks"] == ["spare"]
    assert "is retired" in organize.refusal("edit-round", "last", "--track", "main")
    assert (rounds_of_main(), shown()) == (["round-1"], before)
    assert organize("restore-track", "main") == "olga brought back the track main."
    assert (rounds_of_main(), shown()) == (["round-1", "next"], before)
    assert Board.objects.get(round__name="next", track__name="main").baseline_runs.exists()
    assert submit("ada").state == "queued"


def test_a_track_takes_no_grant_or_version_with_it_unasked(challenge, folder, submit, organize):
    submit("ada")
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "spare"})
    publish_folder(folder)
    assert challenge.events.filter(action="track-added").count() == 2
    organize("grant", "ada", "3", "--track", "spare")
    lost = "As spare leaves Round 1, its grants there are deleted"
    assert lost in organize.refusal("retire", "spare")
    assert lost in organize.refusal("edit-round", "round-1", "--track", "main")
    with editing(folder) as document:
        del document["tracks"][1]
    with pytest.raises(NeedsConfirmation, match=f"(?s)spare is not in the folder, and will be deleted.*{lost}"):
        publish_folder(folder)
    assert len(organize.json("grants")) == 1


def test_a_zip_first_shows_what_a_dry_run_prints(challenge, wrong, console, command, organize, tmp_path):
    services.change_page(None, challenge, "overview", "An overview.\n\nPrizes are paid in May.")
    (settings := tmp_path / "main.yaml").write_text(organize("track-settings", "main").replace("cap: 30", "cap: 20"))
    organize("edit-track", "main", settings)
    events = challenge.events.count()
    printed = command("olga", "publish", wrong, "--dry-run").out
    preview = console("console-tracks", folder=zipped(wrong), scope="all")
    lines = unescape(preview.text.partition("<pre>")[2].partition("</pre>")[0])
    assert printed == f"{lines}\n1 file to send:\n  {LABELS}\n"
    assert {"cap: 20 -> 30", "- Prizes are paid in May."} <= {line.strip() for line in lines.splitlines()}
    assert "Warning: The track main changed on the site" in lines
    assert (challenge.events.count(), "Your upload is kept" in preview.text) == (events, True)

    def confirm(page):
        form = form_on(page, "Check and update")
        return form.send(confirmed=form.inputs["confirmed"]["value"])

    Round.objects.update(final_picks=3)
    preview = confirm(preview)
    assert "final_picks: 3 -&gt; 1" in preview.text
    assert "The challenge is updated" in confirm(preview).text
    assert command("olga", "publish", wrong, "--dry-run").out == "pets is up to date.\n"
