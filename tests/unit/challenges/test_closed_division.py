"""The site's rules for containers, as far as they need no engine."""

import hashlib
import json
import lzma

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from datajoust import Refused
from datajoust.data.archives import pack
from datajoust.sandbox.spec import Resources
from datajoust.scoring.matching import Capabilities
from datajoust_challenges.base import blobs
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.jobs import policy, workers
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_challenges.submissions import uploads
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.services import decisions, rescores
from datajoust_challenges.upkeep import keep_up
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list, selection_folder
from tests.support.closed_division import SUBMIT, all_about, left, limited_folder, send, signed_in
from tests.support.images import HONEST, close, saved_image
from tests.support.site import ago, change, worked

WITH_ENGINE = Capabilities(engine="Docker", engine_memory_mb=4096)


@pytest.fixture
def folder(tmp_path):
    return limited_folder(tmp_path)


@pytest.fixture
def ada(board, person):
    return signed_in(person("ada"))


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
    workers.report_alive("here", {"scoring": 1})
    evaluation = worked(send(ada, saved_image(HONEST)))
    assert (evaluation.state, evaluation.attempts, evaluation.queue) == ("queued", 0, "containers")
    pages = [ada.get(SUBMIT), ada.get(evaluation.submission.get_absolute_url()), console("console")]
    assert all("No worker with a Docker engine" in page.text for page in pages)
    workers.report_alive("here", {"scoring": 2, "containers": 1}, WITH_ENGINE)
    assert "containers: 1 at once" in console("console").text
    change(evaluation, due_at=ago(seconds=1))
    sweep()
    assert (evaluation.task_name, evaluation.pk) in sent
    assert "No worker" not in ada.get(SUBMIT).text


def test_a_zip_without_main_is_never_queued(ada, folder, sent):
    with editing(folder) as document:
        document["tracks"][0]["container"]["script_image"] = "python:3.11"
    publish_folder(folder)
    zipped, lone = send(ada, pack({"train.py": b"pass"}), "mine.zip"), send(ada, b"pass", "train.py")
    assert (zipped.state, zipped.rejection["problems"][0]["rule"], lone.state) == ("rejected", "no-script", "queued")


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
    monkeypatch.setattr("datajoust_challenges.containers.source.MAX_WAITING", 1)
    send(ada, saved_image("true"))
    assert "wait for one" in ada.post(SUBMIT, {"upload": SimpleUploadedFile("a.tar", saved_image(HONEST))}).text


@pytest.mark.parametrize(("running", "taken"), [(None, 2), (3, 3)])
def test_a_closed_track_takes_two_at_once_unless_the_round_says(ada, board, running, taken):
    change(board.round, running=running)
    for number in range(4):
        page = ada.post(SUBMIT, {"upload": SimpleUploadedFile("a.tar", saved_image(f"exit {number}"))})
    assert Submission.objects.count() == taken
    assert f"already has {taken} submissions waiting" in page.text
    assert f"<strong>0</strong> of {taken}" in page.text


def is_stored(challenge, content):
    sha256 = hashlib.sha256(content).hexdigest()
    folders = [blobs.KEPT, f"submitted/{challenge.pk}"]
    return any(default_storage.exists(f"{folder}/{sha256[:2]}/{sha256}") for folder in folders)


def ended(evaluation, state, stage="practice", hours=25):
    return change(evaluation, state=state, stage=stage, started_at=ago(hours=hours), finished_at=ago(hours=hours))


def test_a_large_upload_that_is_rejected_at_once_is_not_kept_and_everything_says_so(ada, challenge, console, olga):
    sent = send(ada, content := b"not an image" * 100_000).submission
    assert not is_stored(challenge, content)
    assert "the file is not kept" in console("console-submission", sent.pk).text
    assert "the file is not kept" in ada.get(sent.get_absolute_url()).text
    assert uploads.GONE in ada.get(f"/submissions/{sent.pk}/file/", follow=True).text
    answer = ada.get(f"/api/v1/submissions/{sent.pk}/file")
    assert (answer.status_code, answer.json()["message"]) == (404, uploads.GONE)
    assert ada.get(f"/api/v1/submissions/{sent.pk}").json()["has_file"] is False
    with pytest.raises(Refused, match="send it again"):
        decisions.retry(olga, sent)


@pytest.mark.parametrize(
    ("state", "stage", "hours", "is_kept"),
    [
        ("rejected", "practice", 25, False),
        ("cancelled", "practice", 25, False),
        ("rejected", "practice", 23, True),
        ("rejected", "hidden", 25, True),
        ("cancelled", "hidden", 25, True),
        ("failed", "practice", 25, True),
    ],
)
def test_a_container_that_cost_nothing_is_discarded_after_a_day(ada, challenge, state, stage, hours, is_kept):
    image, cube = saved_image(f"echo {state} {stage} {hours}"), f"tasks: {{{state}-{stage}-{hours}: {{}}}}".encode()
    evaluation = ended(send(ada, image, mlcube=SimpleUploadedFile("mlcube.yaml", cube)), state, stage, hours)
    keep_up()
    has_file = ada.get(f"/api/v1/submissions/{evaluation.submission_id}/file").status_code == 200
    assert {has_file, is_stored(challenge, image), is_stored(challenge, cube)} == {is_kept}


def test_discarding_spares_the_same_bytes_of_another_submission_or_of_a_challenge(ada, challenge, folder):
    pool, image = (folder / "data/practice/pool.csv").read_bytes(), saved_image("echo twice")
    ended(send(ada, pool), "rejected", "")
    ended(send(ada, image), "cancelled")
    twin = send(ada, image).submission
    keep_up()
    assert list(Submission.objects.exclude(stored_in="")) == [twin]
    assert blobs.read_blob(hashlib.sha256(pool).hexdigest()) == pool
    assert ada.get(f"/submissions/{twin.pk}/file/").getvalue() == image


def test_only_a_teams_latest_free_uploads_are_kept_for_the_day(ada, challenge):
    contents = [f"wrong {number}".encode() for number in range(7)]
    for content in contents:
        send(ada, content)
    keep_up()
    assert [is_stored(challenge, content) for content in contents] == [False] * 2 + [True] * 5


def test_an_upload_that_loses_the_last_place_while_it_is_stored_leaves_nothing(ada, board, challenge, monkeypatch):
    send(ada, saved_image("true"))
    monkeypatch.setattr(
        "datajoust_challenges.submissions.services.intake._validate", lambda *_: change(board.round, running=1) and None
    )
    page = ada.post(SUBMIT, {"upload": SimpleUploadedFile("a.tar", image := saved_image("echo late"))})
    assert ("wait for one" in page.text, is_stored(challenge, image)) == (True, False)


def test_an_organizer_can_retry_a_container_that_was_rejected_in_its_run(ada, console, olga):
    evaluation = change(ended(send(ada, saved_image(HONEST)), "rejected", "hidden"), rejection={"problems": []})
    assert 'value="retry"' in console("console-submission", evaluation.submission_id).text
    console("console-submission", evaluation.submission_id, step="retry")
    evaluation.refresh_from_db()
    assert (evaluation.state, evaluation.rejection) == ("queued", None)
    with pytest.raises(Refused, match="a container that has run"):
        decisions.retry(olga, send(ada, b"not an image").submission)


def test_a_rescoring_gives_way_to_a_live_container(ada, sent, monkeypatch):
    def swept():
        sent.clear()
        sweep()
        return [number for task, number in sent if task == Evaluation.task_name]

    monkeypatch.setenv(policy.WORKER_NAME_VARIABLE, "here")
    workers.report_alive("here", {"containers,gpu": 1}, WITH_ENGINE)
    first, second = (
        change(send(ada, saved_image(f"exit {n}")), in_background=True, due_at=ago(seconds=1)) for n in (1, 2)
    )
    assert swept() == [first.pk, second.pk]
    lease = Lease.claim(Evaluation, first.pk)
    change(second, due_at=ago(seconds=1))
    assert swept() == []  # No process is free, so messages would only pile up.
    lease.finish("scored")
    live = change(send(ada, saved_image(HONEST)), queue="gpu")
    assert (live.place_in_queue(), Lease.claim(Evaluation, second.pk), swept()) == (1, None, [])
    Lease.claim(Evaluation, live.pk).finish("scored")
    assert swept() == [second.pk]
    assert Lease.claim(Evaluation, second.pk)


def test_common_mistakes_with_an_image_are_told_the_way_out(ada, cli):
    both = [SimpleUploadedFile("a.tar", saved_image(HONEST)), SimpleUploadedFile("mlcube.yaml", b"tasks: {}")]
    assert "mlcube.yaml in its own field" in ada.post(SUBMIT, {"upload": both}).text
    assert "with xz; send the saved image plain, or compressed with gzip or zstd" in str(
        send(ada, lzma.compress(b"image")).rejection
    )
    for name in ("my-method", "ada/method:1.0"):
        assert f"use --image {name}" in cli("submit", "pets", name).err
    assert "--image" not in cli("submit", "pets", "absent.csv").err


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


def test_files_and_containers_never_share_a_board(db, sent, person, tmp_path):
    board = publish_folder(folder := selection_folder(tmp_path / "pets")).challenge.current_round().boards.get()
    (client := Client()).force_login(person("ada"))
    evaluation = worked(send(client, id_list(range(9)), "a.csv"))
    publish_folder(close(folder))
    rescores.start(None, board)
    rescored = worked(evaluation.submission.evaluations.get(is_current=False))
    assert (evaluation.state, rescored.rejection["problems"][0]["rule"]) == ("scored", "division")


def test_the_submit_page_names_the_platform_of_the_challenges_own_worker(ada, challenge):
    assert "--platform linux/" not in ada.get(SUBMIT).text
    has = WITH_ENGINE.model_copy(update={"architecture": "arm64"})
    workers.report_alive("lab", {"containers": 1}, has, is_own=True, challenge_id=challenge.pk)
    assert "--platform linux/arm64" in ada.get(SUBMIT).text
