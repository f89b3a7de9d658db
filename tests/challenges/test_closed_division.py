"""The site's rules for containers, with a real engine and a worker in this process."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from datajoust import Refused
from datajoust.containers.spec import Resources
from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.publishing import publish_folder
from datajoust_challenges.jobs import workers
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions import rescoring
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.quotas import allowance
from datajoust_worker.tasks import run_queued_here
from tests.images import HONEST, ON_HIDDEN, close, closed_selection, converted, saved_image
from tests.site import ago, change, worked
from tests.support import editing, id_list, selection_folder

SUBMIT = "/challenges/pets/submit/"


@pytest.fixture
def folder(tmp_path):
    with editing(folder := closed_selection(tmp_path / "pets")) as document:
        document["rounds"][0]["quota"] = {"per_round": 5}
    return folder


@pytest.fixture
def ada(board, person):
    (client := Client(HTTP_AUTHORIZATION=f"Bearer {Token.issue(person('ada'), 'test')}")).force_login(person("ada"))
    return client


def send(client, content, name="image.tar", **fields):
    page = client.post(SUBMIT, {"upload": SimpleUploadedFile(name, content), **fields})
    return Evaluation.objects.get(submission=page.url.split("/")[2], is_current=True)


def left(evaluation):
    return allowance(evaluation.submission.team, evaluation.submission.board, ago(seconds=0)).this_round


def all_about(client, evaluation):
    number = evaluation.submission_id
    addresses = [f"/submissions/{number}/", f"/submissions/{number}/?split=dev", f"/api/v1/submissions/{number}"]
    addresses += [
        f"/challenges/pets/{tab}" for tab in ("", "tracks/", "data/", "submit/", "leaderboard/", "submissions/")
    ]
    return "".join(client.get(address).text for address in [*addresses, "/api/v1/challenges/pets"])


@pytest.mark.parametrize(
    ("on_hidden", "state", "said"),
    [
        ("true", "scored", "Peak memory"),
        (
            "{ echo Read-only file system; exit 7; }",
            "rejected",
            "On a hidden task, the container ended with exit code 7 <",
        ),
        ("{ grep secret /input/pool.csv | tr , - > /output/a.csv; exit; }", "rejected", "not a valid answer"),
        ("{ touch /output/$(grep -m1 secret /input/pool.csv) /output/b; exit; }", "rejected", "not a valid answer"),
    ],
)
def test_nothing_of_a_hidden_task_reaches_the_team(engine, ada, console, on_hidden, state, said):
    evaluation = worked(send(ada, saved_image(f"cat /input/pool.csv; {ON_HIDDEN}{on_hidden}; {HONEST}")))
    shown = all_about(ada, evaluation)
    assert (evaluation.state, left(evaluation)) == (state, 4)
    assert (said in shown, "p2,owl" in shown, "secret" in shown) == (True, True, False)
    assert "p2,secret-owl" in console("console-submission", evaluation.submission_id).text


def test_failing_in_practice_is_free_and_explained(engine, ada):
    evaluation = worked(send(ada, saved_image("echo '<b>'; echo p999 > /output/a.csv")))
    assert (evaluation.state, left(evaluation), evaluation.runs.count()) == ("rejected", 5, 1)
    page = ada.get(evaluation.submission.get_absolute_url()).text
    assert ("p999" in page, "&lt;b&gt;" in page, "cost nothing" in page) == (True, True, True)


def test_the_board_has_time_and_cost_at_the_queues_price(engine, ada, board, settings):
    settings.QUEUE_PRICES = {"containers": 7200}
    worked(send(ada, saved_image(HONEST)))
    [row] = standings(board)
    assert row.cost_usd == pytest.approx(2 * row.seconds) != 0
    assert f"{row.seconds:.2f}\xa0s" in ada.get(board.get_absolute_url()).text
    assert ada.get("/api/v1/challenges/pets/leaderboard").json()["items"][0]["cost_usd"] == row.cost_usd


def test_hidden_inputs_and_the_baselines_answers_to_them_are_not_served(ada, board, console):
    run_queued_here()
    baseline, files = Submission.objects.first(), f"{board.get_absolute_url()}files/data"
    assert ada.get(f"{files}/practice/pool.csv").getvalue().startswith(b"id,label")
    hidden = [f"{files}/unseen/pool.csv", f"{board.get_absolute_url()}sample/", f"/submissions/{baseline.pk}/file/"]
    assert {ada.get(address).status_code for address in [*hidden, f"/api/v1/submissions/{baseline.pk}/file"]} == {404}
    assert "secret" not in all_about(ada, baseline.evaluations.get())
    assert console.client.get(hidden[2]).getvalue().startswith(b"PK")


def test_without_an_engine_a_container_waits_and_everyone_is_told(ada, console, sent, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    workers.report_alive("here", "scoring", 1)
    evaluation = worked(send(ada, saved_image(HONEST)))
    assert (evaluation.state, evaluation.attempts, evaluation.queue) == ("queued", 0, "containers")
    pages = [ada.get(SUBMIT), ada.get(evaluation.submission.get_absolute_url()), console("console")]
    assert all("No worker with a Docker engine" in page.text for page in pages)
    workers.report_alive("here", "scoring,containers", 1)
    change(evaluation, due_at=ago(seconds=1))
    sweep()
    assert (evaluation.task_name, evaluation.pk) in sent
    assert "No worker" not in ada.get(SUBMIT).text


def test_what_is_plainly_not_a_container_is_rejected_at_once(ada):
    for name, content in {"a.csv": id_list(range(9)), "main.py": b"pass"}.items():
        evaluation = send(ada, content, name)
        assert (evaluation.state, evaluation.rejection["problems"][0]["rule"], left(evaluation)) == (
            "rejected",
            "not-an-image",
            5,
        )


def test_the_same_image_with_another_mlcube_file_is_another_submission(ada):
    def cube(task):
        return SimpleUploadedFile("mlcube.yaml", json.dumps({"tasks": {task: {}}}).encode())

    image = saved_image(HONEST)
    assert (
        send(ada, image, mlcube=cube("a")) == send(ada, image, mlcube=cube("a")) != send(ada, image, mlcube=cube("b"))
    )


def test_a_team_has_only_so_many_containers_waiting(ada, board, monkeypatch):
    monkeypatch.setattr("datajoust_challenges.submissions.intake.MAX_CONTAINERS_WAITING", 1)
    send(ada, saved_image("true"))
    assert "wait for one" in ada.post(SUBMIT, {"upload": SimpleUploadedFile("a.tar", saved_image(HONEST))}).text


def test_a_reference_needs_an_allowed_registry(engine, registry, ada, settings):
    converted(saved_image(HONEST), f"docker://{registry}/ada/method")
    address, fields = "/api/v1/challenges/pets/submissions", {"reference": f"{registry}/ada/method"}
    assert "from no registry" in ada.post(address, fields).json()["message"]
    settings.REGISTRIES = [registry]
    assert "/ada/method@sha256:" in ada.post(address, fields).json()["file_name"]
    assert ada.post(SUBMIT, fields, follow=True).text.count("already sent exactly this") == 1
    assert worked(Evaluation.objects.get()).state == "scored"


def test_a_track_must_keep_within_what_the_operator_allows(db, sent, folder, settings):
    settings.CONTAINER_CEILINGS = Resources(memory_mb=4096)
    with pytest.raises(Refused, match="memory_mb is 8192, over 4096; gpus is 1, over 0"):
        publish_folder(close(folder, memory_mb=8192, gpus=1))
    with pytest.raises(Refused, match="DATAJOUST_SCRIPT_IMAGES"):
        publish_folder(close(folder, script_image="the-sites-own-image"))
    assert publish_folder(close(folder, script_image="python:3.11-slim")).notes == []
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "open", "division": "open"})
        document["tracks"][1]["tasks"] = document["tracks"][0]["tasks"][1:]
        document["tracks"].append(document["tracks"][1] | {"name": "plain", "division": "closed"})
    notes = publish_folder(folder).notes
    assert ("gives out 4 files of theirs" in notes[0], "plain has no practice task" in notes[1]) == (True, True)


def test_a_lowered_ceiling_holds_for_tracks_that_are_already_there(engine, ada, settings):
    settings.CONTAINER_CEILINGS = Resources(seconds=1)
    assert "after 1 second" in str(worked(send(ada, saved_image("sleep 100"))).rejection)


def test_files_and_containers_never_share_a_board(db, sent, person, tmp_path):
    board = publish_folder(folder := selection_folder(tmp_path / "pets")).challenge.current_round().boards.get()
    (client := Client()).force_login(person("ada"))
    evaluation = worked(send(client, id_list(range(9)), "a.csv"))
    publish_folder(close(folder))
    rescoring.start(None, board)
    rescored = worked(evaluation.submission.evaluations.get(is_current=False))
    assert (evaluation.state, rescored.rejection["problems"][0]["rule"]) == ("scored", "division")
