import socket
import time
from threading import Event
from types import SimpleNamespace

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver

from datajoust.client import connection
from datajoust_challenges.api.models import Token
from datajoust_challenges.base.arrivals import TimingPool, seconds_queued, seconds_waited
from datajoust_platform import shedding
from datajoust_platform.api import api
from tests.support import id_list
from tests.support.site import ago, change

pytestmark = pytest.mark.any_database


@pytest.fixture
def queued_for_a_minute():
    before = seconds_queued.set(60)
    yield
    seconds_queued.reset(before)


def test_a_thread_knows_how_long_its_request_waited():
    with TimingPool(1) as pool:
        pool.submit((free := Event()).wait)
        waited = pool.submit(seconds_queued.get)
        time.sleep(0.05)
        free.set()
        assert waited.result() >= 0.05


@pytest.mark.skipif(not hasattr(socket, "TCP_INFO"), reason="only Linux tells")
def test_the_wait_before_a_connection_is_accepted_counts_from_its_last_byte():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        time.sleep(0.1)
        before = time.monotonic()
        client.sendall(b"A request")
        time.sleep(0.1)
        with server.accept()[0] as taken:
            assert (
                0.08
                < seconds_waited(SimpleNamespace(META={"gunicorn.socket": taken}))
                < time.monotonic() - before + 0.02
            )


def test_every_route_that_is_never_shed_exists():
    operations = {one["operationId"] for path in api.get_openapi_schema()["paths"].values() for one in path.values()}
    assert shedding._NEVER_SHED - operations - get_resolver().reverse_dict.keys() == set()


def test_pages_are_shed_without_a_query(board, client, queued_for_a_minute, django_assert_num_queries):
    with django_assert_num_queries(0):
        page, call = client.get("/challenges/pets/leaderboard/"), client.get("/api/v1/challenges/pets/leaderboard")
    assert (page.status_code, page["Refresh"], "very busy" in page.text) == (503, page["Retry-After"], True)
    assert (call.status_code, call.json()["code"], int(call["Retry-After"]) > 0) == (503, "busy", True)
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(("seconds_late", "is_taken"), [(30, True), (90, False)])
def test_an_upload_counts_from_when_it_arrived(board, client, person, queued_for_a_minute, seconds_late, is_taken):
    change(board.round, opens_at=ago(days=1), closes_at=ago(seconds=seconds_late))
    client.force_login(ada := person("ada"))
    page = client.post(
        "/challenges/pets/submit/", {"upload": SimpleUploadedFile("a.csv", id_list(range(9)))}, follow=True
    )
    signed, file = {"Authorization": f"Bearer {Token.issue(ada, 'test')}"}, SimpleUploadedFile("b.csv", id_list([1, 2]))
    call = client.post("/api/v1/challenges/pets/submissions", {"file": file}, headers=signed)
    assert (page.status_code, call.status_code) == ((200, 200) if is_taken else (400, 409))
    assert board.submissions.count() == 2 * is_taken


def test_the_client_waits_as_long_as_a_busy_site_says(monkeypatch):
    busy = {"code": "busy", "message": "Busy."}
    answers = [httpx.Response(503, json=busy, headers={"Retry-After": "4"}) for _ in range(12)] + [httpx.Response(200)]
    site, pauses = connection.Connection("http://127.0.0.1", None), []
    monkeypatch.setattr(connection.time, "sleep", pauses.append)
    with httpx.Client(base_url=site.url, transport=httpx.MockTransport(lambda _: answers.pop(0))) as site.http:
        assert (site.request("GET", "/").status_code, pauses) == (200, [4] * 12)
