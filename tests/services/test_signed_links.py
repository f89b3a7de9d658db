"""Against the real store, which senders here call `localhost` and the site `127.0.0.1`."""

import hashlib
import io
from functools import partial
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.core.files.storage import storages
from django.test import Client

from datajoust_challenges.api.models import Token
from datajoust_challenges.base import blobs
from datajoust_challenges.transfers import direct, uploads
from datajoust_challenges.transfers.models import Upload
from datajoust_platform.s3 import S3Store
from datajoust_platform.storage import ensure_bucket, s3_options
from tests.support.site import ago

pytestmark = pytest.mark.any_database
PART = uploads.PART_SIZE
CONTENT = b"a" * PART + b"b" * PART + b"end"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def store(db, settings, s3_url):
    settings.S3_BUCKET, settings.S3_PUBLIC_URL = "signed-links", s3_url.replace("127.0.0.1", "localhost")
    chosen = {"BACKEND": "datajoust_platform.s3.S3Store", "OPTIONS": s3_options(settings.S3_BUCKET, s3_url)}
    settings.STORAGES = settings.STORAGES | {"default": chosen}
    ensure_bucket(storages["default"])
    with httpx.Client(trust_env=False, timeout=60) as sender:
        yield sender
    for upload in Upload.objects.all():
        uploads.discard(upload)


@pytest.fixture
def ada(db, person):
    return Client(headers={"Authorization": f"Bearer {Token.issue(person('ada'), 'test')}"})


def begin(client, **options):
    return client.put(f"/api/v1/uploads/{SHA256}", {"size": len(CONTENT), **options}, "application/json").json()


def send(store, links, *turns, content=CONTENT):
    return [store.put(links[turn], content=content[turn * PART :][:PART]).status_code for turn in turns]


def test_parts_go_straight_to_the_store_and_their_links_then_die(ada, store):
    links = begin(ada, direct=True)["part_urls"]
    assert [urlsplit(link).hostname for link in links] == ["localhost"] * 3
    assert store.put(links[2], content=b"longer than signed").status_code == 403
    assert send(store, links, 0, 2) == [200] * 2
    assert (begin(ada, direct=True)["received"], len(begin(ada, direct=True)["part_urls"])) == (PART, 2)
    send(store, links, 1)
    unrecorded = Upload.objects.values().get()
    for _ in range(2):  # The second time, as if the first request had died before it could record the joining.
        Upload.objects.update(**unrecorded)
        assert (begin(ada, direct=True)["received"], begin(ada)["part_urls"]) == (len(CONTENT), [])
    store.put(links[2], content=b"new")
    uploads.assemble(Upload.objects.get(), joined := io.BytesIO())
    assert joined.getvalue() == CONTENT


def test_other_content_than_the_hash_says_is_discarded(ada, store):
    send(store, begin(ada, direct=True)["part_urls"], 0, 1, 2, content=CONTENT.upper())
    begin(ada, direct=True)
    with pytest.raises(uploads.Damaged):
        uploads.assemble(upload := Upload.objects.get(), io.BytesIO())
    assert (Upload.objects.exists(), storages["default"].exists(upload.parts[0])) == (False, False)


def test_an_older_client_takes_over_and_the_stores_parts_are_let_go(ada, store):
    send(store, begin(ada, direct=True)["part_urls"], 0)
    abandoned, part = Upload.objects.get(), CONTENT[:PART]
    address = f"/api/v1/uploads/{SHA256}/parts?offset=0&part_sha256={hashlib.sha256(part).hexdigest()}"
    assert ada.put(address, part).status_code == 409
    assert (begin(ada)["part_urls"], ada.put(address, part).json()["received"]) == ([], PART)
    assert begin(ada, direct=True)["part_urls"] == []
    pending = storages["default"].connection.meta.client.list_multipart_uploads(Bucket="signed-links")
    assert abandoned.multipart_id not in [one["UploadId"] for one in pending.get("Uploads", [])]


def test_an_upload_that_the_store_has_forgotten_goes_on_from_its_start(ada, store):
    send(store, begin(ada, direct=True)["part_urls"], 0)
    assert begin(ada, direct=True)["received"] == PART
    direct.abort(Upload.objects.get())
    state = begin(ada, direct=True)
    assert (state["received"], send(store, state["part_urls"], 0, 1, 2)) == (0, [200] * 3)
    assert begin(ada, direct=True)["received"] == len(CONTENT)


def test_a_download_link_is_brief_and_only_ever_an_attachment(submit, ada, client, person, store):
    sent = submit("ada", ["<script>1</script>"]).submission
    type(sent).objects.update(file_name='pägé "1".html')
    client.force_login(person("ada"))
    link = client.get(f"/submissions/{sent.pk}/file/").url
    assert (urlsplit(link).hostname, parse_qs(urlsplit(link).query)["X-Amz-Expires"]) == ("localhost", ["300"])
    file = store.get(link)
    assert (file.content, file.headers["Content-Type"]) == (
        blobs.read_blob(sent.sha256, sent.stored_in),
        "application/octet-stream",
    )
    assert file.headers["Content-Disposition"] == "attachment; filename*=utf-8''p%C3%A4g%C3%A9%20%221%22.html"
    for changed in (link.replace("application%2Foctet-stream", "text%2Fhtml"), link.partition("?")[0]):
        assert store.get(changed).status_code == 403
    by_api = f"/api/v1/submissions/{sent.pk}/file"
    assert ada.get(by_api).getvalue() == file.content  # An older client follows no redirect.
    assert store.get(ada.get(by_api, headers={"Prefer": "signed-link"}).url).content == file.content


def test_a_held_file_is_its_senders_alone_and_has_its_forms_limit(board, person, client, store, monkeypatch):
    key, address = "0" * 64, "/challenges/pets/submit/"
    named = {"Datajoust-Held": f"field=upload&key={key}&name=a.csv"}
    client.force_login(person("ada"))
    begin = partial(client.post, f"/uploads/{key}/", {"size": len(CONTENT)})
    links = begin().json()["part_urls"]
    assert "Choose a file" in client.post(address, headers=named).text  # It has not arrived.
    send(store, links, 0, 1, 2)
    assert begin().json()["received"] == len(CONTENT)
    (eve := Client()).force_login(person("eve"))
    assert "Choose a file" in eve.post(address, headers=named).text
    monkeypatch.setattr("datajoust_platform.middleware.MAX_BYTES", PART)
    assert client.post("/accounts/tokens/", headers=named).status_code == 413
    assert not Upload.objects.exists()
    assert client.post(f"/uploads/{key}/", {"size": 10**14}).status_code == 409
    begin()
    Upload.objects.update(touched_at=ago(minutes=21))
    assert [uploads.begin(person("ada"), SHA256, 1)] == list(Upload.objects.all())


@pytest.mark.parametrize("variable", ["AWS_REGION", "AWS_DEFAULT_REGION"])
def test_links_are_signed_for_the_region_that_either_variable_names(variable, monkeypatch, s3_url):
    monkeypatch.setenv(variable, "eu-north-1")
    store = S3Store(**s3_options("signed-links", s3_url))
    assert "/eu-north-1/s3/" in parse_qs(urlsplit(store.signed("get_object", "a", 60)).query)["X-Amz-Credential"][0]
    assert store.client.meta.region_name == "eu-north-1"


@pytest.mark.parametrize("size", [10, 2**21, 17 * 2**20])
def test_no_checksum_is_sent_that_the_protocol_does_not_require(size):
    store, headers = storages["default"], set()
    store.client.meta.events.register("before-send.s3", lambda request, **_: headers.update(request.headers))
    store.save("checksums", io.BytesIO(bytes(size)))
    with store.open("checksums") as file:
        assert len(file.read()) == size
    store.delete("checksums")
    assert "Authorization" in headers
    assert not [name for name in headers if "checksum" in name.lower() or "trailer" in name.lower()]
