"""Renaming, archiving and deleting a challenge."""

import shutil

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.hosting import lifecycle
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Challenge, SpentFile
from datajoust_challenges.hosting.reveals import note_spent, standing_warnings
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams import admission, members
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list
from tests.support.pages import form_on, go_ahead
from tests.support.site import ago, change, confirming, zipped


@pytest.fixture
def twin(folder, tmp_path):
    """Publishes the same data under another name."""

    def publish(name, by=None, **options):
        with editing(copy := shutil.copytree(folder, tmp_path / name)) as document:
            document["name"] = name
        return confirming(publish_folder, copy, by, **options).challenge

    return publish


@pytest.mark.any_database
def test_an_old_name_leads_to_its_challenge_everywhere(board, submit, console, command, organize, client, tmp_path):
    submit("ada", score=True)
    before = command("ada", "leaderboard", "pets", "--json").out
    assert "now named birds" in form_on(console("console-rename"), "Rename").send(name="birds").text
    moved = client.get("/challenges/pets/rounds/round-1/main/?split=public")
    assert (moved.status_code, moved.url) == (302, "/challenges/birds/rounds/round-1/main/?split=public")
    assert [command("ada", "leaderboard", name, "--json").out for name in ("pets", "birds")] == [before] * 2
    (entry := tmp_path / "entry.csv").write_bytes(id_list(range(5)))
    assert command("bob", "submit", "pets", entry).code == 0
    assert board.submissions.filter(team__name="bob").exists()

    assert organize("rename", "pets") == "olga renamed the challenge from birds to pets."
    assert organize("rename", "pets").startswith("It was so already")
    assert "lower-case" in organize.refusal("rename", "Two words")
    assert [client.get(f"/challenges/{name}/").status_code for name in ("pets", "birds")] == [200, 302]
    change(board.round.challenge, state="draft")
    assert "pets" not in client.get("/challenges/birds/").url


def test_an_old_name_neither_forks_its_challenge_nor_goes_to_another(challenge, folder, olga, person, twin, console):
    set_organizer_role(eve := person("eve"))
    other = twin("other", eve)
    lifecycle.rename(olga, challenge, "birds")
    with pytest.raises(NotAccepted, match="is taken"):
        publish_folder(folder, person("eve"))
    with pytest.raises(NotAccepted, match="still leads to one"):
        lifecycle.rename(eve, other, "pets")
    assert "was a challenge named pets" in console.client.post("/new-challenge/", {"folder": zipped(folder)}).text
    with editing(folder) as document:
        document["team_size"] = 2
    with pytest.raises(NeedsConfirmation, match="pets has been renamed to birds") as asked:
        publish_folder(folder, olga)
    assert change(challenge).team_size == 5
    publish_folder(folder, olga, confirmed=asked.value.token)
    assert dict(Challenge.objects.values_list("name", "team_size")) == {"birds": 2, "other": 5}


@pytest.mark.any_database
def test_an_archived_challenge_is_read_and_not_changed(board, folder, submit, console, organize, client, olga, person):
    sent, challenge = submit("ada", score=True).submission, board.round.challenge
    before = client.get("/api/v1/challenges/pets/leaderboard").json()
    asked, done = go_ahead(console("console-archive"), "Archive")
    assert ("Round 1 has not closed" in asked.text, "The challenge is archived" in done.text) == (True, True)
    assert "This challenge is archived" not in asked.text
    assert ["/challenges/pets/" in one.get("/").text for one in (client, console.client)] == [False, True]
    assert "This challenge is archived" in client.get(board.get_absolute_url()).text
    for attempt in (
        lambda: submit("ada"),
        lambda: submit("olga"),
        lambda: admission.join(person("bob"), challenge),
        lambda: members.rename(person("ada"), challenge, "New"),
        lambda: decisions.set_pick(person("ada"), sent, picked=True),
        lambda: decisions.set_disqualified(olga, sent, "Why", disqualified=True),
        lambda: publish_folder(folder),
    ):
        with pytest.raises(NotAccepted, match=r"archived|locked"):
            attempt()
    assert organize("unarchive") == "olga unarchived the challenge."
    assert client.get("/api/v1/challenges/pets/leaderboard").json() == before
    assert "/challenges/pets/" in client.get("/").text
    assert submit("ada").state == "queued"


def test_deleting_leaves_nothing_and_frees_the_names(
    challenge, submit, console, organize, olga, person, django_capture_on_commit_callbacks
):
    submit("olga", score=True)
    submit("olga", [999])
    admission.join(person("ada"), challenge)
    organize("add-worker", "lab")
    console("console-export")
    organize("rename", "birds")
    challenge.boards().get().baseline_runs.all().delete()
    run_queued_here()
    export = challenge.folderexports.get()
    assert default_storage.exists(key := f"builds/{export.key}/{export.sha256[:2]}/{export.sha256}")
    assert "add --yes" in organize.refusal("delete")
    with django_capture_on_commit_callbacks(execute=True):
        assert organize("delete", "--yes") == "birds is deleted."
    ours = (model for model in apps.get_models() if model.__module__.startswith("datajoust_challenges"))
    assert {model.__name__ for model in ours if model.objects.exists()} <= {"Token", "StoredResponse"}
    assert not default_storage.exists(key)

    organize("create", "selection")
    assert "pets is deleted" in go_ahead(console("console-delete"), "Delete")[1].text
    assert not Challenge.objects.exists()


@pytest.mark.any_database
def test_a_challenge_with_entries_cannot_be_deleted(submit, organize):
    submit("ada")
    assert "Archive it instead" in organize.refusal("delete", "--yes")


def test_a_warning_names_its_cause_to_those_who_may_know_of_it(challenge, olga, person, twin):
    dead = twin("dead", olga, state="unlisted")
    change(dead.rounds.get(), closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    note_spent()
    spent = "Results on hidden data that Round 1 uses were revealed in {}."
    assert standing_warnings(challenge, olga) == [spent.format("Round 1 of the challenge dead")]
    assert standing_warnings(challenge, person("otto")) == [spent.format("a round of another challenge")]
    third = twin("third", olga)
    assert {one.subject for one in third.events.filter(action="warning-confirmed")} == {
        spent.format("a round of another challenge")
    }
    change(third.rounds.get(), closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    note_spent()
    confirming(lifecycle.delete, olga, dead)
    assert standing_warnings(challenge, person("otto")) == [spent.format("Round 1 of the challenge third")]


@pytest.mark.any_database
def test_a_dead_draft_spends_nothing_and_once_archived_needs_nothing(challenge, olga, twin):
    draft = twin("dead", olga, state="draft")
    change(challenge.rounds.get(), closes_at=ago(days=-1), reveal_at=ago(days=-2))
    assert "that Round 1 of the draft dead still depends on" in standing_warnings(challenge, olga)[0]
    lifecycle.set_archived(olga, draft, archived=True)
    assert standing_warnings(challenge, olga) == []
    change(draft.rounds.get(), closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    note_spent()
    assert not SpentFile.objects.exists()
