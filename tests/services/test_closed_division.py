"""The site's rules for containers, with a real engine and a worker in this process."""

import pytest

from datajoust.sandbox.spec import Login, Resources
from datajoust_challenges.containers.models import RegistryLogin
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_platform.accounts.services import delete_account
from tests.support.closed_division import SUBMIT, all_about, left, limited_folder, send, signed_in
from tests.support.gates import gated
from tests.support.images import HONEST, ON_HIDDEN, close, converted, saved_image
from tests.support.site import ago, change, worked


@pytest.fixture
def folder(tmp_path):
    return limited_folder(tmp_path)


@pytest.fixture
def ada(board, person):
    return signed_in(person("ada"))


@pytest.mark.any_database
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


@pytest.mark.any_database
def test_a_container_stopped_from_outside_is_tried_again_a_few_times_at_no_cost(engine, ada, console, monkeypatch):
    def stop(_, progress):
        if progress.log:
            for container in engine.api.containers(filters={"label": f"datajoust.run={running.get().lease}"}):
                engine.api.stop(container)

    running = Evaluation.objects.filter(state="running")
    monkeypatch.setattr("datajoust_challenges.submissions.scoring.record_progress", stop)
    evaluation = worked(send(ada, saved_image("echo started; sleep 100")))
    assert (evaluation.state, evaluation.attempts) == ("queued", 1)
    worked(change(evaluation, attempts=2, not_before=ago(seconds=1)))
    assert (evaluation.state, left(evaluation)) == ("failed", 5)
    assert "stopped from outside" in console("console").text


@pytest.mark.any_database
def test_a_missing_script_image_is_told_to_organizers_in_one_line(engine, ada, console, folder):
    publish_folder(close(folder, script_image="python:absent"))
    evaluation, reason = worked(send(ada, b"pass", "main.py")), "python:absent is not on the Docker engine"
    assert (evaluation.state, evaluation.attempts, evaluation.log.count("\n")) == ("failed", 1, 1)
    address = evaluation.submission.get_absolute_url()
    assert [reason in page.text for page in (console("console"), console.client.get(address), ada.get(address))] == [
        True,
        True,
        False,
    ]


def test_a_reference_needs_an_allowed_registry(engine, registry, ada, settings):
    converted(saved_image(HONEST), f"docker://{registry}/ada/method")
    address, fields = "/api/v1/challenges/pets/submissions", {"reference": f"{registry}/ada/method"}
    assert "from no registry" in ada.post(address, fields).json()["message"]
    settings.REGISTRIES = [registry]
    assert "/ada/method@sha256:" in ada.post(address, fields).json()["file_name"]
    assert ada.post(SUBMIT, fields, follow=True).text.count("already sent exactly this") == 1
    assert worked(Evaluation.objects.get()).state == "scored"


def test_a_login_opens_a_private_image_for_its_own_person_alone(engine, registry, ada, person, settings):
    converted(saved_image(HONEST), f"docker://{registry}/ada/private")
    address, page = "/api/v1/challenges/pets/submissions", "/challenges/pets/registry-logins/"
    with gated(registry, "Bearer", Login("ada", "her-token")) as gate:
        fields = {"reference": f"{gate}/ada/private"}
        login = {"registry": gate, "username": "ada", "password": "her-token"}
        assert ada.post(page, login).status_code == 400  # The registry is not allowed yet.
        settings.REGISTRIES = [f"{gate}/ada"]
        assert page in ada.get(SUBMIT).text
        shown = ada.post(page, login, follow=True).text
        assert (f"ada at {gate}" in shown, "her-token" in shown) == (True, False)
        assert "her-token" not in str(RegistryLogin.objects.values().get())
        assert "needs your login" in signed_in(person("bob")).post(address, fields).json()["message"]
        assert ada.post(address, fields).status_code == 200
        assert worked(Evaluation.objects.get()).state == "scored"
        assert ada.delete(f"/api/v1/challenges/pets/registry-logins/{gate}").json() == {"usernames": {}}
        assert "needs your login" in ada.post(address, fields).json()["message"]
        ada.put(f"/api/v1/challenges/pets/registry-logins/{gate}", login, "application/json")
    assert RegistryLogin.objects.exists()
    delete_account(person("ada"))
    assert not RegistryLogin.objects.exists()


@pytest.mark.any_database
def test_a_lowered_ceiling_holds_for_tracks_that_are_already_there(engine, ada, settings):
    settings.CONTAINER_CEILINGS = Resources(seconds=1)
    assert "after 1 second" in str(worked(send(ada, saved_image("sleep 100"))).rejection)
