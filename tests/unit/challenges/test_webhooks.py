"""Deliveries go only to a receiver that the test starts. The guard is tested without any connection."""

import socket
import ssl
import subprocess
from ipaddress import ip_network

import pytest
from standardwebhooks import WebhookVerificationError

from datajoust_challenges.base.rules import Invalid, NotAccepted
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams.admission import set_ban
from datajoust_challenges.webhooks import addresses, events, sending, services
from datajoust_challenges.webhooks.models import Delivery, Webhook, new_secret
from datajoust_worker.courier import Courier
from tests.support import PATIENCE, require_program
from tests.support.closed_division import signed_in
from tests.support.deployments import wait_for
from tests.support.pages import form_on
from tests.support.site import ago, change, set_scores, worked

PRIVATE = """127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 0.0.0.0 192.0.0.100 224.0.0.1 240.0.0.1
255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
2002:a00:1:: 2001::1"""
PUBLIC = "93.184.216.34"


@pytest.fixture
def webhook(receiver, settings, challenge, olga):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    return services.add(olga, challenge, "chat", f"{receiver.url}/room?key=é", [])


def deliver_all():
    events.look_for_news()
    return [worked(one) for one in Delivery.objects.filter(state=State.QUEUED).order_by("pk")]


def test_only_public_addresses_are_allowed_and_those_that_the_operator_names(settings):
    assert [one for one in PRIVATE.split() if addresses.is_allowed(one)] == []
    assert all(map(addresses.is_allowed, [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606:2800:220:1::1"]))
    settings.WEBHOOK_NETWORKS = [ip_network("192.168.0.0/16")]
    assert [one for one in PRIVATE.split() if addresses.is_allowed(one)] == ["192.168.1.1"]


@pytest.mark.parametrize(
    "url",
    [
        *("http://localhost/", "http://10.0.0.1/", "http://[::1]:80/", "ftp://a.example/", "a.example/hook", "http://"),
        *("https://ada:secret@a.example/", "https://a.example:99999/", "https://a.example/a b", "http://a..example/"),
        *("http://receiver/a b", "http://receiver/\r\nHost: b"),
    ],
)
def test_an_address_that_can_never_work_is_refused_at_once(url):
    with pytest.raises(Invalid):
        addresses.target_of(url)


def test_an_address_is_read_as_a_browser_would():
    assert addresses.target_of("HTTPS://Bücher.example/é?a=b#c") == (True, "xn--bcher-kva.example", 443, "/%C3%A9?a=b")
    assert addresses.target_of("http://receiver:8000") == (False, "receiver", 8000, "/")


def test_the_connection_goes_to_the_address_that_was_checked_whatever_the_name_says_later(monkeypatch):
    answers, connected = [["10.0.0.1", PUBLIC], ["10.0.0.1"]], []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (one, 80)) for one in answers.pop(0)])
    monkeypatch.setattr(socket, "create_connection", lambda address, seconds: connected.append(address))
    target = addresses.target_of("http://a.example/")
    addresses.connect(target, 1)
    with pytest.raises(addresses.Private, match=r"^a\.example is not on the public internet"):
        addresses.connect(target, 1)
    assert connected == [(PUBLIC, 80)]


def test_a_score_tells_only_what_the_public_board_shows(webhook, receiver, submit, challenge, board, client, olga):
    best, worse = submit("ada", score=True), submit("ada", range(3), score=True)
    set_scores(best, public=0.75, private=0.4321)
    set_scores(worse, public=0.1234, private=0.4321)
    change(best.submission.team, name="<!channel> `@all`")
    submit("olga", score=True)
    set_ban(olga, submit("bob", score=True).submission.team, "Cheating", banned=True)
    assert receiver.calls == []  # Scoring only queues them.
    assert [one.state for one in deliver_all()] == ["done", "done", "cancelled", "done"]
    [row] = client.get("/api/v1/challenges/pets/leaderboard").json()["items"]
    shown = {name: row[name] for name in ("team", "rank", "score", "score_text", "interval", "rank_range")}
    where = {"challenge": "pets", "round": "round-1", "track": "main", "url": board.get_absolute_url()}
    assert [one["data"] for one in receiver.verified(webhook.secret)] == [shown | where] * 3
    assert not [body for *_, body in receiver.calls if b"4321" in body or b"1234" in body.split(b'"text"')[1]]
    assert "`&lt;!channel&gt; '@all'` had a submission" in receiver.verified(webhook.secret)[0]["text"]
    assert receiver.calls[0][0] == "/room?key=%C3%A9"
    with pytest.raises(WebhookVerificationError):
        receiver.verified(new_secret())


def test_each_new_leader_and_each_reveal_is_told_once(webhook, receiver, submit, challenge, board, olga):
    change(challenge, state="unlisted")
    scored = {}
    for name, score in {"ada": 0.5, "bob": 0.4, "cy": 0.5, "di": 0.6}.items():
        scored[name] = set_scores(submit(name, score=True), public=score)
        deliver_all()
    change(challenge, state="invitation")
    decisions.set_disqualified(olga, scored["di"].submission, "Copied", disqualified=True)
    change(board.round, closes_at=ago(days=1), reveal_at=ago(days=-1))
    deliver_all()
    assert [one["team"] for one in receiver.events("leader.changed")] == ["ada", "di", "ada"]
    assert receiver.events("round.revealed") == []
    change(board.round, reveal_at=ago(seconds=1))
    services.add(olga, challenge, "late", receiver.url, [])
    assert [str(one) for one in [*deliver_all(), *deliver_all()]] == ["round.revealed to chat"]


def test_a_job_that_fails_for_good_is_told_without_its_log(webhook, receiver, submit, challenge, olga):
    services.add(olga, challenge, "scores", receiver.url, ["submission.scored"])
    for for_good in (False, True):
        evaluation = submit("ada")
        Lease.claim(type(evaluation), evaluation.pk).fail("A hidden label", for_good=for_good)
    deliver_all()
    assert receiver.events("job.failed") == [
        {"challenge": "pets", "job": "evaluation", "url": "/challenges/pets/console/"}
    ]
    assert b"hidden" not in receiver.calls[0][2]


def test_a_delivery_is_retried_under_one_id_and_follows_no_redirect(webhook, receiver, console, settings):
    form_on(console("console-webhooks"), "Send a test").send("Send a test")
    for receiver.status, said in {500: "answered 500.", 307: "Redirects are not followed"}.items():
        delivery = worked(change(Delivery.objects.get(), not_before=ago(seconds=1)))
        assert (delivery.state, delivery.not_before > ago(seconds=0)) == (State.QUEUED, True)
        assert said in console("console-webhooks").text
    assert worked(change(delivery, not_before=ago(seconds=1), attempts=Delivery.max_attempts - 1)).state == State.FAILED
    receiver.status = 200
    form_on(console("console-webhooks"), "Retry what failed").send("Retry what failed")
    assert [one.state for one in deliver_all()] == [State.DONE]
    assert len(receiver.calls) == 4
    assert len({(path, headers["webhook-id"], body) for path, headers, body in receiver.calls}) == 1

    settings.WEBHOOK_NETWORKS = []
    form_on(console("console-webhooks"), "Send a test").send("Send a test")
    assert [one.state for one in deliver_all()] == [State.FAILED]
    assert (len(receiver.calls), "DATAJOUST_WEBHOOK_NETWORKS" in console("console-webhooks").text) == (4, True)
    change(delivery, finished_at=ago(days=15))
    events.discard_old_deliveries()
    assert Delivery.objects.count() == 1


def test_an_answer_that_trickles_is_cut_off(receiver, settings, monkeypatch):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    monkeypatch.setattr(sending, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(TimeoutError):
        sending.post(addresses.target_of(f"{receiver.url}/trickle"), b"{}", {})


def test_tls_needs_a_certificate_that_is_trusted(receiver, settings, tmp_path, monkeypatch):
    settings.WEBHOOK_NETWORKS, pem = [ip_network("127.0.0.1")], tmp_path / "receiver.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=receiver -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", tmp_path / "key", "-out", pem]
    subprocess.run([require_program("openssl"), *request.split(), *files], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem, tmp_path / "key")
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    target = addresses.target_of(receiver.url.replace("http:", "https:"))
    with pytest.raises(ssl.SSLCertVerificationError):
        sending.post(target, b"{}", {})
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert (sending.post(target, b"{}", {}), len(receiver.calls)) == (204, 1)


@pytest.mark.django_db(transaction=True)
def test_a_slow_receiver_holds_up_neither_scoring_nor_another(webhook, receiver, challenge, olga, submit, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE_SECONDS", PATIENCE)
    slow, courier = services.add(olga, challenge, "slow", f"{receiver.url}/trickle", []), Courier()
    services.send_test(olga, challenge, "slow")
    courier.dispatch()
    wait_for(lambda: receiver.calls)
    assert submit("ada", score=True).state == State.SCORED
    courier.dispatch()
    wait_for(lambda: webhook.deliveries.filter(state=State.DONE))
    assert sorted(slow.deliveries.values_list("state", flat=True)) == ["queued", "running"]
    receiver.released.set()
    for thread in courier.threads[Delivery].values():
        thread.join()
    assert set(Delivery.objects.values_list("state", flat=True)) == {"done"}


def test_organizers_add_and_remove_webhooks_and_the_log_keeps_no_secret(console, challenge, olga):
    def add(**typed):
        return form_on(console("console-webhooks"), "Add the webhook").send(**typed).text

    assert "not on the public internet" in add(name="chat", url="http://10.0.0.1/")
    assert "cannot name a webhook" in add(name="a/b", url="https://a.example/")
    assert "whsec_" in add(name="Chat", url="https://a.example/password", events=["job.failed"])
    assert "nothing has changed" in add(name="chat", url="https://a.example/password", events=["job.failed"])
    api, asked = signed_in(olga), {"url": "https://a.example/password", "events": ["job.failed"]}
    again = api.put("/api/v1/challenges/pets/webhooks/chat", asked, "application/json")
    assert again.json()["secret"] == Webhook.objects.get().secret
    listed = api.get("/api/v1/challenges/pets/webhooks")
    assert ([one["name"] for one in listed.json()["items"]], "whsec_" in listed.text) == (["chat"], False)
    assert "another webhook named chat" in add(name="chat", url="https://b.example/")
    for number in range(services.MAX_WEBHOOKS - 1):
        services.add(olga, challenge, f"z{number}", "https://a.example/", [])
    with pytest.raises(NotAccepted, match="can have 5 webhooks"):
        services.add(olga, challenge, "more", "https://a.example/", [])
    change(challenge, is_archived=True)
    form_on(console("console-webhooks"), "Remove").send()
    said = [str(one) for one in challenge.events.filter(subject__startswith="chat").order_by("pk")]
    assert said == ["olga added the webhook chat, at a.example.", "olga removed the webhook chat."]
    assert not Webhook.objects.filter(name="chat")
