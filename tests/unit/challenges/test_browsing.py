import io
import re
import zipfile

import pytest
from django.test import Client
from PIL import Image

from datajoust.data.media.images import encode_png
from datajoust.data.media.zips import write_media
from datajoust.data.submission import Submission
from datajoust_challenges.browsing import maps
from datajoust_challenges.browsing.models import RowMap
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.submissions.models import BaselineRun
from tests.support import selection_folder, write_debugging, written
from tests.support.media import add_media, clip, picture
from tests.support.site import ago, change, send_upload, worked

BROWSE = "/challenges/pets/browse/round-1/main"
POOL = f"{BROWSE}/first/pool/"


@pytest.fixture
def folder(tmp_path):
    return add_media(selection_folder(tmp_path / "pets"))


def listed(page):
    return [int(row) for row in re.findall(r'<(?:img|audio) [^>]*src="/challenges/[^"]*/(\d+)"', page.text)]


def as_user(user):
    (client := Client()).force_login(user)
    return client


def test_the_pool_is_paged_and_filtered_by_class(board, client):
    assert f'href="{POOL}"' in client.get("/challenges/pets/data/").text
    assert listed(client.get(POOL)) + listed(client.get(POOL, {"page": 2})) == list(range(90))
    assert listed(client.get(POOL, {"class": "dog"})) == list(range(1, 90, 3))
    for query in ({"class": "yak"}, {"near": "9" * 5000}, {"near": "²"}, {"near": 90}, {"page": "x"}):
        assert listed(client.get(POOL, query)) == list(range(48))


def test_a_worker_draws_the_map_once_and_it_finds_neighbours(board, client):
    assert "A worker is drawing it" in client.get(POOL).text
    places = maps.places_on(worked(RowMap.objects.get())).astype(int)
    assert client.get(POOL).text.count("<circle") == 90
    assert client.get(POOL, {"class": "owl"}).text.count('<circle class="colour-2"') == 30
    nearest = sorted(range(90), key=lambda row: ((places[row] - places[70]) ** 2).sum())
    assert listed(client.get(POOL, {"near": 70})) == nearest[:48]
    assert RowMap.objects.count() == 1


def test_twelve_bit_thumbnails_are_all_scaled_by_the_gallerys_depth(folder, request, client):
    path = next(folder.rglob("pool.csv.zip"))
    ids = [name.rpartition(".")[0] for name in zipfile.ZipFile(io.BytesIO(path.read_bytes())).namelist()]
    levels = [4095 if row < 2 else 819 for row in range(len(ids))]
    write_media(path, zip(ids, (encode_png(Image.new("I;16", (4, 4), level)) for level in levels), strict=True))
    request.getfixturevalue("board")
    assert [Image.open(io.BytesIO(client.get(f"{POOL}{row}").content)).getpixel((0, 0)) for row in (0, 7)] == [255, 51]


def test_media_are_served_as_what_they_are_and_cannot_run(board, client):
    image = client.get(f"{POOL}7")
    assert (image.content, image["Content-Type"], image["X-Content-Type-Options"]) == (
        picture(7),
        "image/png",
        "nosniff",
    )
    assert "sandbox" in image["Content-Security-Policy"]
    assert client.get(f"{POOL}7", headers={"If-None-Match": image["ETag"]}).status_code == 304
    assert client.get(f"{POOL}90").status_code == 404


def test_clips_get_players_and_can_be_sought_in(db, sent, tmp_path, client):
    publish_folder(add_media(selection_folder(tmp_path / "pets", labels="supplied"), ".wav"))
    page = client.get(POOL).text
    assert (page.count("<audio controls"), "without labels" in page) == (48, True)
    part = client.get(f"{POOL}3", headers={"Range": "bytes=40-49"})
    assert (part.status_code, part.content, part["Content-Type"]) == (206, clip(3)[40:50], "audio/wav")
    assert client.get(f"{POOL}3", headers={"Range": "bytes=9999-"}).status_code == 416


def served(client, *sets):
    answers = {name: {client.get(f"{BROWSE}/{name}/{end}").status_code for end in ("", "0")} for name in sets}
    assert all(codes == {200} or 200 not in codes for codes in answers.values())
    return [name for name, codes in answers.items() if 200 in codes]


def test_only_those_who_may_take_the_data_see_it(board, challenge, client, console, olga):
    sets = [f"first/{name}" for name in ("pool", "dev", "public", "private", "classes")]
    assert served(client, *sets) == served(console.client, *sets) == sets[:2]
    change(board.round, opens_at=ago(days=-1))
    assert (served(client, *sets), served(console.client, *sets)) == ([], sets[:2])
    change(board.round, opens_at=ago(days=1))
    services.change_page(olga, challenge, "terms", "Be fair.")
    assert served(client, *sets) == []


@pytest.mark.parametrize(("division", "shown"), [("open", ["open/train"]), ("closed", [])])
def test_hidden_tasks_and_test_rows_are_not_served(db, sent, tmp_path, client, division, shown):
    publish_folder(add_media(written(write_debugging, tmp_path / "pets", division=division)))
    assert served(client, "open/train", "open/test", "open/truth", "practice/train") == [*shown, "practice/train"]


def test_a_submission_shows_its_rows_to_its_team(board, submit, person):
    submission = submit("ada", [40, 3, 2, 0], score=True).submission
    ada, address = as_user(person("ada")), f"/challenges/pets/picked/{submission.pk}/"
    assert f'hx-get="{address}?preview&amp;split=public"' in ada.get(submission.get_absolute_url()).text
    assert listed(ada.get(f"{address}?preview", headers={"HX-Request": "true"})) == [0, 40, 2, 3]
    assert listed(ada.get(address, {"class": "cat"})) == [0, 3]
    assert as_user(person("bo")).get(address).status_code == 404
    assert "no valid answer" in ada.get(f"/challenges/pets/picked/{submit('ada', [999]).submission_id}/").text
    change(submission, container={"kind": "script"})
    assert "keeps a container and not its answers" in ada.get(address).text


def test_an_order_is_shown_with_the_given_labels_and_never_the_true_ones(db, sent, tmp_path, person):
    board = publish_folder(add_media(written(write_debugging, tmp_path / "pets"))).challenge.rounds.get().boards.get()
    track, order = board.version.scorer, list(range(30))[::-1]
    submission = send_upload(person("ada"), board, track.submission({"open": order, "final": sorted(order)}))
    page = as_user(person("ada")).get(f"/challenges/pets/picked/{submission.pk}/")
    assert listed(page) == order
    assert re.findall(r"#\d+</span> (\w+)", page.text) == list(track.task("open").train.labels[order])


def test_the_labels_that_a_team_supplied_are_shown(db, sent, tmp_path, person):
    folder = add_media(selection_folder(tmp_path / "pets", labels="supplied"))
    board = publish_folder(folder).challenge.rounds.get().boards.get()
    submission = send_upload(person("ada"), board, Submission("a.csv", b"id,label\np0,owl\np1,cat\n"))
    assert listed(as_user(person("ada")).get(f"/challenges/pets/picked/{submission.pk}/", {"class": "owl"})) == [0]


def test_a_baselines_answers_to_a_closed_track_stay_hidden(db, sent, tmp_path, person):
    challenge = publish_folder(add_media(written(write_debugging, tmp_path / "pets", division="closed"))).challenge
    challenge.organizers.add(person("olga"))
    address = f"/challenges/pets/picked/{worked(BaselineRun.objects.first()).submission_id}/"
    assert as_user(person("ada")).get(address).status_code == 404
    assert len(listed(as_user(person("olga")).get(address))) == 30


def test_a_result_shows_the_rows_of_its_own_splits_tasks(db, sent, tmp_path, person):
    board = publish_folder(add_media(written(write_debugging, tmp_path / "pets"))).challenge.rounds.get().boards.get()
    orders = {"practice": list(range(30)), "open": list(range(30))[::-1], "final": [*range(15, 30), *range(15)]}
    submission = send_upload(person("ada"), board, board.version.scorer.submission(orders))
    worked(submission.evaluations.get())
    ada = as_user(person("ada"))
    for split, task in {"public": "open", "dev": "practice"}.items():
        page = ada.get(submission.get_absolute_url(), {"split": split}).text
        address = re.search(r'hx-get="([^"]+preview[^"]*)"', page)[1].replace("&amp;", "&")
        assert listed(ada.get(address, headers={"HX-Request": "true"}))[:3] == orders[task][:3]
