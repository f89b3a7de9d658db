import hashlib
import json
import re
from collections import defaultdict

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from datajoust.client.client import describe_folder
from datajoust_challenges.api.models import Token
from datajoust_challenges.base.blobs import read_blob, store_bytes
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.kits.models import Kit
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams import members
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.models import Upload
from datajoust_challenges.upkeep import keep_up
from datajoust_platform.api import api
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list, selection_folder
from tests.support.pages import form_on
from tests.support.site import ago, change

PETS = "/api/v1/challenges/pets"


@pytest.fixture
def as_user(person):
    return lambda name: Client(headers={"Authorization": f"Bearer {Token.issue(person(name), 'test')}"})


def send(client, rows=range(9), **options):
    return client.post(f"{PETS}/submissions", {"file": SimpleUploadedFile("a.csv", id_list(rows))}, **options)


def digest(content):
    return hashlib.sha256(content).hexdigest()


def upload(client, content, sha256=None):
    address = f"/api/v1/uploads/{sha256 or digest(content)}"
    client.put(address, {"size": len(content)}, "application/json")
    return client.put(f"{address}/parts?offset=0&part_sha256={digest(content)}", content)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(db, client, person):
    client.force_login(person("ada"))
    secret = re.search(r'id="secret">([^<]+)', client.post("/accounts/tokens/", {"name": "laptop"}).text)[1]
    assert secret not in client.get("/accounts/tokens/").text + str(Token.objects.values())
    assert client.get("/api/v1/account").status_code == 401  # A cookie is no token.
    bearer, revoke = (
        Client(headers={"Authorization": f"Bearer {secret}"}),
        f"/accounts/tokens/{Token.objects.get().pk}/revoke/",
    )
    for name, status in {"eve": 200, "ada": 401}.items():
        client.force_login(person(name))
        client.post(revoke)
        assert bearer.get("/api/v1/challenges").status_code == status


def test_every_error_has_one_shape(board, as_user, monkeypatch):
    ada = as_user("ada")
    ada.raise_request_exception = False
    monkeypatch.setattr("datajoust_challenges.leaderboards.api.Leaderboard", None)
    answers = {
        400: ada.post(f"{PETS}/join", "{", "application/json"),
        401: Client().get(f"{PETS}/quota"),
        403: ada.get(f"{PETS}/rescoring"),
        404: ada.get("/api/v1/nothing"),
        405: ada.delete(PETS),
        409: ada.post(f"{PETS}/team/leave"),
        413: ada.get(PETS, CONTENT_LENGTH=str(2**30)),
        422: ada.get("/api/v1/challenges?limit=0"),
        500: ada.get(f"{PETS}/leaderboard"),
    }
    for status, answer in answers.items():
        assert (answer.status_code, list(answer.json())) == (status, ["code", "message", "problems", "confirmation"])


@pytest.mark.parametrize(
    ("address", "kind", "megabytes", "limit"),
    [
        (f"{PETS}/submissions", "multipart/form-data; boundary=a", 40, "at most 32 MB"),
        ("/api/v1/publications", "application/json", 13, "at most 12 MB"),
        ("/challenges/pets/submit/", "multipart/form-data; boundary=a", 40, "limit is 32 MB"),
        ("/challenges/pets/team/", "application/x-www-form-urlencoded", 13, "limit is 12 MB"),
    ],
)
def test_a_request_that_is_too_large_is_told_the_limit(db, as_user, address, kind, megabytes, limit):
    answer = as_user("ada").generic("POST", address, b"a", kind, CONTENT_LENGTH=str(megabytes * 2**20))
    assert (answer.status_code, limit in answer.text) == (413, True)


def test_lists_are_paged(board, as_user):
    ada = as_user("ada")
    ids = [send(ada, range(count)).json()["id"] for count in range(3, 8)]
    page = ada.get(f"{PETS}/submissions?offset=1&limit=2").json()
    assert (page["count"], [one["id"] for one in page["items"]]) == (5, [ids[3], ids[2]])


def test_a_quota_that_renews_answers_429_and_says_when(board, as_user):
    change(board.round, per_day=1)
    send(ada := as_user("ada"))
    answer = send(ada, range(5))
    assert answer.status_code == 429
    assert 0 < int(answer["Retry-After"]) <= 86_400
    change(board.round, per_round=1)
    assert send(ada, range(5)).json()["code"] == "quota-spent"


def test_the_deadline_holds_as_on_the_site(board, as_user):
    change(board.round, closes_at=ago(seconds=0))
    assert send(as_user("ada")).json()["message"] == "Round 1 has closed."


def test_a_retried_request_makes_no_second_submission_even_after_a_failure(board, as_user):
    ada, key = as_user("ada"), {"Idempotency-Key": "one"}
    first = send(ada, headers=key).json()["id"]
    Evaluation.objects.update(state="failed")
    assert send(ada, headers=key).json()["id"] == first
    assert send(ada, range(5), headers=key).status_code == 409
    assert send(as_user("bob"), headers=key).json()["id"] != first
    assert Submission.objects.count() == 2


def test_parts_are_verified_and_a_repeated_one_changes_nothing(board, as_user, monkeypatch):
    monkeypatch.setattr(uploads, "MIN_PART_SIZE", 4)
    ada, content = as_user("ada"), id_list(range(9))
    address = f"/api/v1/uploads/{digest(content)}"

    def put(start, end, claimed=None):
        return ada.put(
            f"{address}/parts?offset={start}&part_sha256={digest(claimed or content[start:end])}", content[start:end]
        )

    ada.put(address, {"size": len(content)}, "application/json")
    assert [put(*span).json()["received"] for span in [(0, 10), (0, 10), (20, 30)]] == [10] * 3
    assert put(10, 30, claimed=b"other").status_code == 422
    assert ada.post(f"{PETS}/submissions", {"upload": digest(content)}).status_code == 409
    assert ada.put(address, {"size": len(content)}, "application/json").json()["received"] == 10
    put(10, 30)
    assert as_user("eve").post(f"{PETS}/submissions", {"upload": digest(content)}).status_code == 409
    assert ada.post(f"{PETS}/submissions", {"upload": digest(content)}).json()["state"] == "queued"
    assert not Upload.objects.exists()


def test_an_upload_under_a_false_hash_is_discarded(board, as_user):
    upload(ada := as_user("ada"), id_list(range(9)), "a" * 64)
    assert ada.post(f"{PETS}/submissions", {"upload": "a" * 64}).json()["code"] == "damaged-upload"
    assert not Upload.objects.exists()


def test_abandoned_uploads_are_cleaned_up_and_unused_ones_are_limited(board, as_user):
    for content in (b"old", b"new"):
        upload(as_user("ada"), content)
    old = change(Upload.objects.get(sha256=digest(b"old")), touched_at=ago(days=2))
    assert default_storage.exists(old.parts[0])
    keep_up()
    assert (Upload.objects.get().sha256, default_storage.exists(old.parts[0])) == (digest(b"new"), False)
    assert as_user("ada").put(f"/api/v1/uploads/{'b' * 64}", {"size": 2**30}, "application/json").status_code == 413


def test_a_plan_changes_nothing_and_asks_only_for_changed_files(board, folder, olga, as_user):
    with (folder / "data/first/dev.csv").open("a") as file:
        file.write("\n")
    with editing(folder) as document:
        document["rounds"][0]["quota"] = {"per_day": 3}
    plan = as_user("olga").post("/api/v1/publications/plan", describe_folder(folder), "application/json").json()
    assert plan["missing"] == ["data/first/dev.csv"]
    assert "  quota.per_day: (none) -> 3" in plan["changes"]
    assert (change(board.round).per_day, board.track.versions.count()) == (None, 1)


def test_knowing_the_hash_of_another_challenges_file_does_not_get_it(board, olga, as_user, tmp_path):
    request = describe_folder(selection_folder(tmp_path / "copy"))
    answer = as_user("olga").post("/api/v1/publications", request, "application/json")
    assert "has not been uploaded" in answer.json()["message"]
    assert as_user("ada").post("/api/v1/publications/plan", request, "application/json").status_code == 403


def test_the_worker_checks_a_publication_again(board, olga, as_user, tmp_path):
    client, folder = as_user("olga"), selection_folder(tmp_path / "birds")
    (folder / "data/first/dev.csv").write_text("id,label\na,emu\n")
    for name in (request := describe_folder(folder))["files"]:
        upload(client, (folder / name).read_bytes())
    number = client.post("/api/v1/publications", request, "application/json").json()["id"]
    run_queued_here()
    ended = client.get(f"/api/v1/publications/{number}").json()
    assert (ended["state"], "unknown-label" in str(ended["problems"])) == ("rejected", True)
    assert not Challenge.objects.filter(name="birds").exists()


def test_a_kit_is_built_once_for_a_set_of_versions_and_resumes(board, challenge, client, folder, console):
    assert "being built" in client.get("/challenges/pets/kit/").text
    console(
        "console-new-round", title="Two", name="two", zone="UTC", opens_0="2020-01-01", tracks="main", final_picks=1
    )
    assert client.get(f"{PETS}/kit?round=two&track=main").json()["state"] == "queued"
    run_queued_here()
    whole = client.get("/challenges/pets/kit/").getvalue()
    assert digest(whole) == Kit.objects.get().sha256
    rest = client.get(f"{PETS}/kit/file", headers={"Range": "bytes=1000-"})
    assert (rest.status_code, rest.getvalue()) == (206, whole[1000:])
    assert client.get(f"{PETS}/kit/file", headers={"Range": "bytes=1000-", "If-Range": '"old"'}).getvalue() == whole
    assert client.get(f"{PETS}/kit/file", headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
    console("console-page", "terms", text="Be fair.")
    assert (client.get(f"{PETS}/kit/file").status_code, client.get("/challenges/pets/kit/").status_code) == (401, 302)


def test_a_state_applies_to_a_challenge_that_exists_only_when_it_is_given(challenge, folder, olga, as_user):
    change(challenge, state="draft")
    for state, expected in {None: "draft", "public": "public"}.items():
        as_user("olga").post("/api/v1/publications", describe_folder(folder, state), "application/json")
        run_queued_here()
        assert change(challenge).state == expected


def test_a_kit_that_nobody_asks_for_is_discarded_and_built_again(board, client, person):
    def kit():
        client.get(f"{PETS}/kit")
        run_queued_here()
        return client.get(f"{PETS}/kit/file").getvalue()

    first = kit()
    twin = store_bytes(first)
    keep_up()
    old = change(Kit.objects.get(), asked_at=ago(days=15))
    keep_up()
    assert not Kit.objects.exists()
    assert not default_storage.exists(f"builds/{old.key}/{old.sha256[:2]}/{old.sha256}")
    assert read_blob(twin["sha256"]) == first == kit()
    assert default_storage.exists(f"builds/{old.key}/{old.sha256[:2]}/{old.sha256}")


@pytest.mark.parametrize("by_page", [True, False])
def test_a_joiner_is_asked_which_picks_to_give_up(challenge, submit, person, as_user, client, by_page):
    hers, his = (submit(name, score=True).submission for name in ("ada", "bob"))
    for one in (hers, his):
        decisions.set_pick(one.submitted_by, one, picked=True)
    members.invite(person("ada"), challenge, bob := person("bob"))
    if by_page:
        client.force_login(bob)
        form = form_on(client.get("/challenges/pets/team/"), "Accept")
        assert "give up 1 of yours" in form.send().text
        form.send(unpick=form.inputs["unpick"]["value"])
    else:
        address = f"{PETS}/invitations/{bob.invitations.get().pk}/accept"
        assert [as_user("bob").post(address + query).status_code for query in ("", f"?unpick={his.pk}")] == [409, 200]
    assert dict(hers.team.submissions.values_list("pk", "is_pick")) == {hers.pk: True, his.pk: False}


def test_no_two_records_share_a_name_in_the_schema():
    """One would silently describe the other."""
    operations = [
        one for _, router in api._routers for path in router.path_operations.values() for one in path.operations
    ]
    shapes = defaultdict(set)
    for operation in operations:
        for model in filter(None, [*operation.response_models.values(), *operation.models]):
            for name, shape in model.model_json_schema().get("$defs", {}).items():
                shapes[name].add(json.dumps(shape, sort_keys=True))
    assert "SubmissionInfo" in shapes
    assert [name for name, found in shapes.items() if len(found) > 1] == []
