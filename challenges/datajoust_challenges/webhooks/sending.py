"""One attempt at a delivery, signed as Standard Webhooks describes."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from django.utils import timezone
from standardwebhooks import Webhook as Signer

from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.webhooks import addresses, payloads
from datajoust_challenges.webhooks.models import Delivery

PATIENCE_SECONDS = 10.0  # to connect, and again for the whole answer


def deliver(lease: Lease) -> None:
    if (delivery := Delivery.objects.select_related("webhook").filter(pk=lease.job_id).first()) is None:
        return  # Its webhook has been removed.
    if not delivery.body:
        delivery.body = payloads.of_score(delivery)
        with lease.holding(body=delivery.body):
            if not delivery.body:
                lease.finish(State.CANCELLED)
                return
    try:
        status = post(addresses.target_of(delivery.webhook.url), delivery.body.encode(), _headers(delivery))
    except Invalid as refusal:
        lease.fail(str(refusal), for_good=True)
    except OSError as error:
        lease.fail(f"The receiver did not answer: {error.strerror or error}")
    except HTTPException:  # It would quote the answer, and nothing that a receiver says is shown.
        lease.fail("The receiver's answer was not HTTP.")
    else:
        if 200 <= status < 300:
            lease.finish(State.DONE)
        else:
            lease.fail(f"The receiver answered {status}.{' Redirects are not followed.' * (300 <= status < 400)}")


def _headers(delivery: Delivery) -> dict[str, str]:
    key, now = f"msg_{delivery.key.hex}", timezone.now()
    return {
        "Content-Type": "application/json",
        "User-Agent": "Datajoust",
        "webhook-id": key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(delivery.webhook.secret).sign(key, now, delivery.body),
    }


def post(target: addresses.Target, body: bytes, headers: dict[str, str]) -> int:
    """The answer's status. No proxy is used, no redirect is followed and no body is read."""
    connection = HTTPConnection(target.host, target.port)
    connection.auto_open = False  # It must never look the name up for itself.
    with addresses.connect(target, PATIENCE_SECONDS) as link, _time_limit(link), closing(connection):
        connection.sock = link
        if target.has_tls:
            connection.default_port = 443
            connection.sock = ssl.create_default_context().wrap_socket(link, server_hostname=target.host)
        connection.request("POST", target.path, body, headers)
        with connection.getresponse() as answer:
            return answer.status


@contextmanager
def _time_limit(link: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts anew with each byte, so an answer that trickles would never end."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with link.dup() as twin:  # TLS takes over the original.
        (alarm := threading.Timer(PATIENCE_SECONDS, _hang_up, [twin])).start()
        try:
            yield
        finally:
            alarm.cancel()
            if time.monotonic() >= deadline:
                raise TimeoutError(f"it took over {PATIENCE_SECONDS:g} seconds")


def _hang_up(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
