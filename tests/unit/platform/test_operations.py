"""Readiness, metrics, logs, the content policy, and what visitors see of an outage."""

import errno
import json
import logging
import socket
import subprocess
import sys
from datetime import timedelta
from unittest.mock import Mock

import httpx
import pytest
from botocore.exceptions import ClientError
from celery import current_app
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client
from kombu import Connection
from prometheus_client.parser import text_string_to_metric_families

import datajoust
from datajoust_challenges.api.errors import error
from datajoust_challenges.api.models import Token
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_challenges.jobs.workers import report_alive
from datajoust_challenges.submissions.models import BaselineRun, Evaluation, Submission
from datajoust_platform import health
from datajoust_platform.logs import JsonFormatter, TextFormatter
from datajoust_platform.outages import outage
from datajoust_platform.storage import ensure_bucket, s3_options
from datajoust_worker.tasks import app
from tests.support import id_list
from tests.support.site import ago, change


@pytest.fixture
def ada(person):
    client = Client(
        raise_request_exception=False, headers={"Authorization": f"Bearer {Token.issue(person('ada'), 'a')}"}
    )
    client.force_login(person("ada"))
    return client


def sent_both_ways(client, padding=0):
    def file():
        return SimpleUploadedFile("a.csv", id_list(range(9)) + b"\n" * padding)

    return (
        client.post("/challenges/pets/submit/", {"upload": file()}),
        client.post("/api/v1/challenges/pets/submissions", {"file": file()}),
    )


@pytest.fixture
def stop_the_store(settings, monkeypatch):
    def stop():
        options = s3_options("bucket", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        options["client_config"].retries = {"total_max_attempts": 1}
        settings.STORAGES = settings.STORAGES | {
            "default": {"BACKEND": "datajoust_platform.s3.S3Store", "OPTIONS": options}
        }

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "a")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "b")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield stop


def test_readiness_names_all_that_is_down(submit, client, stop_the_store, monkeypatch):
    def down():
        answer = client.get("/readyz", headers={"Host": "10.1.2.3"})
        assert answer.status_code == (503 if answer.json()["down"] else 200)
        return {name: answer.json()["checks"][name] for name in answer.json()["down"]}

    change(submit("ada"), queue="gpu")
    assert down() == {"workers": "none serves gpu, scoring"}
    report_alive("one", {"scoring": 2, "containers,gpu": 1})
    assert down() == {}
    stop_the_store()
    monkeypatch.setattr(health, "LEAST_FREE_BYTES", 2**60)
    nowhere = storages["default"].endpoint_url.replace("http", "redis")
    monkeypatch.setattr(current_app, "connection_for_write", lambda: Connection(nowhere))
    assert down() == {"file store": "does not answer", "broker": "does not answer", "disk": "is full"}


def test_a_store_that_is_down_is_named_and_nothing_is_recorded(board, ada, stop_the_store):
    stop_the_store()
    page, answer = sent_both_ways(ada)
    assert (page.status_code, "file store does not answer" in page.text) == (503, True)
    assert (answer.status_code, answer.json()["code"], answer["Retry-After"]) == (503, "unavailable", "5")
    assert not Submission.objects.exists()


@pytest.mark.parametrize(
    ("where", "padding"),
    [
        ("django.core.files.storage.Storage.save", 17),  # so that the store does not have these bytes yet
        ("django.core.files.uploadhandler.TemporaryUploadedFile", 3 * 2**20),
    ],
    ids=["in the store", "while the request is read"],
)
def test_a_full_disk_is_named_and_nothing_is_recorded(board, ada, monkeypatch, where, padding):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(where, full)
    page, answer = sent_both_ways(ada, padding)
    assert (page.status_code, "run out of storage" in page.text) == (507, True)
    assert (answer.status_code, answer.json()["code"]) == (507, "storage-full")
    assert not Submission.objects.exists()


def test_a_full_database_is_told_from_one_that_is_down(db, person):
    with connection.cursor() as cursor, pytest.raises(OperationalError) as failure:  # noqa: PT012
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA temp.max_page_count = 2")
            cursor.execute("CREATE TEMP TABLE filler AS SELECT zeroblob(100000)")
        else:
            cursor.execute("DO $$ BEGIN RAISE disk_full; END $$")
    assert outage(failure.value)[0] == 507
    assert "database does not answer" in outage(OperationalError("connection refused"))[1]
    assert outage(FileNotFoundError(errno.ENOENT, "gone")) is None


def test_metrics_are_for_the_token_alone_and_count_what_is_there(submit, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 403
    settings.METRICS_TOKEN = "operator"
    assert client.get("/metrics", headers={"Authorization": "Bearer öther"}).status_code == 403
    BaselineRun.objects.all().delete()
    scored = submit("ada", score=True)
    change(scored, started_at=scored.finished_at - timedelta(seconds=7))
    change(submit("ada"), state="failed", due_at=None)
    change(submit("ada"), not_before=ago(seconds=100), attempts=1)
    change(submit("ada"), in_background=True)
    change(submit("ada"), state="running", attempts=1)
    report_alive("one", {"scoring": 2})
    text = client.get("/metrics", headers={"Authorization": "Bearer operator"}).text
    found = {
        (sample.name.removeprefix("datajoust_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("queue_depth", "background", "scoring"): 1,
        ("oldest_wait_seconds", "normal", "scoring"): pytest.approx(115, abs=15),
        ("jobs_running", "scoring"): 1,
        ("jobs_retrying", "scoring"): 1,
        ("jobs_failed", "Evaluation"): 1,
        ("worker_processes", "scoring"): 2,
        ("scoring_seconds", "0.5", "scoring"): 7,
        ("queue_depth", "normal", "scoring"): 1,
    }
    assert {key: found[key] for key in expected} == expected


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_log_lines_carry_the_submission_in_web_and_worker(board, ada, logged, monkeypatch):
    number = sent_both_ways(ada)[1].json()["id"]
    monkeypatch.setattr("datajoust_challenges.submissions.api._find", lambda *_: 1 / 0)
    ada.get(f"/api/v1/submissions/{number}")
    monkeypatch.setattr("datajoust_worker.loop.run", lambda *_: {}["two\nlines"])
    monkeypatch.setattr("datajoust_worker.tasks.close_old_connections", lambda: None)
    monkeypatch.setattr("celery.fixups.django.DjangoWorkerFixup.close_database", lambda *_, **__: None)
    # A message may name another job than the next.
    app.tasks[Evaluation.task_name].apply(args=[0], routing_key="scoring")
    change(Evaluation.objects.get(), state="running", due_at=ago(seconds=1))
    sweep()
    logging.getLogger("other").warning("Unrelated")
    about = [line for line in logged() if line.get("submission") == number]
    assert [line["route"] for line in about if "route" in line] == ["submit", "api:get_submission"]
    assert [line["traceback"].split("\n")[-1][:8] for line in about if "traceback" in line] == ["ZeroDivi", "KeyError"]
    assert (about[-2]["task"], about[-2]["state"], "submission" in logged()[-1]) == ("evaluate", "queued", False)
    assert about[-1]["message"].endswith("ran out")
    record = logging.makeLogRecord({"msg": "Stored", "fields": {"submission": 7}})
    assert TextFormatter().format(record).endswith(": Stored submission=7")


@pytest.mark.parametrize("formatter", [JsonFormatter, TextFormatter])
def test_a_failed_request_is_logged_without_its_key(db, caplog, formatter):
    caplog.handler.setFormatter(formatter())
    assert Client(enforce_csrf_checks=True).post("/accounts/password/reset/key/1-hunter2/").status_code == 403
    assert ("/reset/key/1-KEY/" in caplog.text, "hunter2" in caplog.text) == (True, False)


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("region", "endpoint", "is_named"),
    [("eu-west-1", None, True), ("us-east-1", None, False), ("eu-west-1", "http://127.0.0.1:1", False)],
)
def test_a_bucket_at_amazon_is_created_in_its_region(region, endpoint, is_named):
    client = (store := Mock(bucket_name="b", endpoint_url=endpoint)).connection.meta.client
    client.meta.region_name, client.head_bucket.side_effect = region, ClientError({"Error": {"Code": "404"}}, "Head")
    ensure_bucket(store)
    place = {"CreateBucketConfiguration": {"LocationConstraint": region}} if is_named else {}
    client.create_bucket.assert_called_once_with(Bucket="b", **place)


def test_pages_allow_nothing_inline_and_an_upload_is_never_a_page(submit, ada, settings):
    for path in ("/", "/admin/login/", "/nothing", "/api/v1/docs", "/accounts/me/", "/static/datajoust/logo.svg"):
        policy = (response := ada.get(path))["Content-Security-Policy"]
        response.getvalue()
        assert {"default-src 'none'", "script-src 'self'", "form-action 'self'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
    ada.post("/challenges/pets/submit/", {"upload": SimpleUploadedFile("a.html", b"<script>1</script>", "text/html")})
    file = ada.get(f"/submissions/{Submission.objects.get().pk}/file/")
    assert (file.getvalue(), file["Content-Type"]) == (b"<script>1</script>", "application/octet-stream")
    assert (file["Content-Disposition"][:10], file["X-Content-Type-Options"]) == ("attachment", "nosniff")
    assert "sandbox" in file["Content-Security-Policy"]


@pytest.mark.any_database
def test_the_client_waits_out_an_outage_but_not_a_full_disk_and_passes_on_the_sites_words(monkeypatch):
    monkeypatch.setattr("datajoust.client.connection.PAUSES", (0, 0, 0))
    for status, attempts in {503: 4, 507: 1}.items():
        site = Mock(side_effect=[httpx.Response(status, content=error(status, "Its words").content) for _ in range(9)])
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", site)
        with datajoust.Client("http://127.0.0.1", "token") as client, pytest.raises(datajoust.Refused) as refusal:
            client.account()
        assert (str(refusal.value), site.call_count) == ("Its words", attempts)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite cannot take a lock from a process")
def test_the_web_servers_transactions_cannot_idle_for_ever(db):
    script = "import datajoust_platform.wsgi; from django.db import connection, transaction\n"
    script += "with transaction.atomic(), connection.cursor() as cursor: "
    script += "cursor.execute('SHOW idle_in_transaction_session_timeout'); print(*cursor.fetchone())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2min"
