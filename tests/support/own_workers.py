"""Speaking to the site as an own worker does."""

from uuid import uuid4

from django.test import Client

from datajoust.client.worker_records import SOFTWARE_HEADER, Offer, software
from datajoust.core.tokens import WORKER_PREFIX, digest_of, new_secret
from datajoust_challenges.own_workers import tokens


def own_worker(challenge, name="lab", by=None, queues=()):
    """A client that has a new worker's token. Without a challenge it is site-wide."""
    tokens.add(by, challenge, name, digest_of(secret := new_secret(WORKER_PREFIX)), queues)
    return with_token(secret)


def with_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}", SOFTWARE_HEADER: software()})


def ask_for_job(worker, **fields):
    request = {"instance": "one", "lease": str(uuid4()), "queues": ["scoring", "containers"], "capabilities": {}}
    return request | fields, worker.post("/api/v1/worker/claims", request | fields, "application/json")


def claim(worker, **fields):
    """The lease's token and its job, which is None if it got none."""
    request, answer = ask_for_job(worker, **fields)
    assert answer.status_code == 200, answer.text
    return request["lease"], Offer.model_validate_json(answer.content).job


def at(lease, rest=""):
    return f"/api/v1/worker/leases/{lease}{rest}"


def report(worker, lease, content):
    """A report, or any JSON in its place."""
    body = content if isinstance(content, str | bytes) else content.model_dump_json()
    return worker.post(at(lease, "/report"), body, "application/octet-stream")
