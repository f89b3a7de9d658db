import csv
import io
import re

import pytest
from django.apps import apps
from django.test import Client

import datajoust
from datajoust.data import pretrained
from datajoust.prepare.recipe import example_of
from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.submissions.models import Score
from tests.support import editing, written
from tests.support.media import training_set
from tests.support.site import ago, change, send_upload, worked


@pytest.fixture
def folder(tmp_path):
    return written(example_of("creation"), tmp_path / "digits")


@pytest.fixture
def send(board, person):
    track = board.version.scorer

    def scored(name, **files):
        return worked(send_upload(person(name), board, training_set(track, **files)).evaluations.get())

    return scored


def test_organizers_see_which_submissions_are_flagged(send, console):
    copier, honest = send("ada", copy_from="private"), send("bo")
    change(honest.scores.first(), result=honest.scores.first().result | {"notes": ['"confidential": true']})
    assert console("console-submissions").text.count('waiting">Flagged') == 1
    filtered = console("console-submissions", query={"flagged": "yes"}).context["page"]
    assert [one.submission for one in filtered] == [copier.submission]
    exported = csv.DictReader(io.StringIO(console("console-export-submissions", "csv").text))
    assert {row["team"]: row["flagged"] for row in exported} == {"ada": "True", "bo": "False"}
    page = console("console-submission", copier.submission_id).text
    assert ("Flagged on the private split" in page, "taken.png" in page) == (True, True)
    assert "Flagged" not in console("console-submission", honest.submission_id).text
    assert "Only organizers see" in console.client.get(f"/submissions/{copier.submission_id}/?split=private").text


def test_nothing_that_the_uploader_can_reach_depends_on_the_flag(send, board, person):
    number = send("ada", copy_from="public").submission_id
    change(board.round, closes_at=ago(seconds=0), reveal_at=ago(seconds=0))
    client = Client(HTTP_AUTHORIZATION=f"Bearer {Token.issue(person('ada'), 'test')}")
    client.force_login(person("ada"))
    paths = [f"/submissions/{number}/?split={split}" for split in ("dev", "public", "private")]
    paths += [f"/challenges/digits/{tab}/" for tab in ("submissions", "leaderboard", "team", "submit")]
    paths += [f"/api/v1/challenges/digits/{end}" for end in ("submissions", "leaderboard")]

    def everything():
        answers = [client.get(path) for path in (*paths, f"/api/v1/submissions/{number}")]
        assert {one.status_code for one in answers} == {200}
        return [re.sub(r'csrfmiddlewaretoken" value="\w+"', "", one.text) for one in answers]

    flagged, public = everything(), Score.objects.get(split="public")
    del public.result["tasks"]["digits"]["details"]["copies"]
    public.save()
    assert everything() == flagged


def test_a_track_may_name_only_a_model_that_the_operator_allows(db, sent, folder, settings, monkeypatch):
    monkeypatch.setattr(pretrained, "_allowed", None)  # to be put back afterwards
    with editing(folder) as document:
        parameters = {"model": str(folder / "absent-model"), "revision": "0" * 64}
        document["tracks"][0]["embedder"] = {"name": "image-model", "parameters": parameters}

    def rules_broken(allowed):
        settings.ALLOWED_MODELS = allowed
        apps.get_app_config("datajoust_platform").ready()
        try:
            publish_folder(folder)
        except datajoust.InvalidChallenge as error:
            # Without the "models" extra, the embedder is refused as well.
            return [problem.rule for problem in error.problems if problem.rule not in ("embedder", "pretrained-model")]
        return []

    assert rules_broken([]) == ["model-not-allowed"]
    assert "model-not-allowed" not in rules_broken([parameters["model"]])
