"""Mail against a real server that is down, refuses, and comes back."""

import re

import pytest
from django.test import Client
from django.urls import reverse

from datajoust_challenges.jobs.models import State
from datajoust_challenges.mail import services
from datajoust_challenges.mail.models import Letter
from datajoust_challenges.teams import admission
from datajoust_challenges.teams.models import Admission
from datajoust_platform.accounts.services import delete_account
from datajoust_platform.health import _workers
from tests.support.pages import form_on
from tests.support.site import ago, change, worked

PASSWORDS = {"password1": "horse-battery", "password2": "horse-battery"}
LATE = "yours may be late"


@pytest.fixture
def server(db, mail_server, settings, with_mail):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mail_server.port
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
    return mail_server


def tried(letter):
    return worked(change(letter, not_before=ago(seconds=1)))


@pytest.mark.parametrize("way", ["sign-up", "reset", "address"])
def test_mail_about_an_account_waits_for_the_server_and_no_page_says_that_it_was_sent(
    server, client, with_mail, person, way
):
    if way == "sign-up":
        account = {"username": "ada", "email": "ada@example.org", **PASSWORDS}
        page = client.post(reverse("account_signup"), account, follow=True)
    elif way == "reset":
        with_mail("ada")
        page = client.post(reverse("account_reset_password"), {"email": "ada@example.org"}, follow=True)
    else:
        client.force_login(with_mail("ada", "old.example"))
        page = client.post(reverse("account_email"), {"email": "ada@example.org", "action_add": ""}, follow=True)
    assert "is queued for" in page.text
    assert not re.search(f"(have|mail) sent|{LATE}", page.text)
    letter = tried(Letter.objects.get())
    assert (letter.state, letter.last_failure[:33]) == (State.QUEUED, "The mail server cannot be reached")
    assert LATE in client.get(page.request["PATH_INFO"]).text
    if way == "sign-up":
        assert (
            LATE
            in client.post(reverse("account_login"), {"login": "ada", "password": "horse-battery"}, follow=True).text
        )

    server.start()
    tried(Letter.objects.get())
    [mail] = server.inbox
    form = client.get(re.search(r"/accounts/\S+", mail.get_content())[0], follow=True)
    client.post(form.request["PATH_INFO"], PASSWORDS)
    ada = person("ada")
    assert (
        ada.check_password("horse-battery") if way == "reset" else ada.emailaddress_set.get(email=mail["To"]).verified
    )
    services.discard_account_letters()
    assert not Letter.objects.exists()


def test_the_organizer_sees_why_a_letter_waits_and_nothing_is_lost(server, challenge, console):
    services.write_to(["ada@example.org"], challenge, "News", "More")
    services.write_about_account("bob@example.org", "Reset", "A link")
    letter = challenge.letters.get()
    assert Letter.objects.filter(queue="scoring").count() == 0
    assert "outgoing" not in _workers()
    tried(Letter.objects.get(challenge=None))
    tried(letter)
    assert "has not taken 1 letter." in console("console").text
    assert "cannot be reached" in console("console-mail").text
    assert "bob@" not in console("console-mail").text

    server.start()
    for command, answer in [("DATA", "554 No thanks"), ("RCPT", "451 Try later"), ("RCPT", "550 Unknown")]:
        server.refusals = {command: answer}
        assert tried(letter).state == State.QUEUED
        assert answer in console("console-mail").text
    assert tried(change(letter, attempts=services.ATTEMPTS_AT_A_BAD_ADDRESS)).state == State.FAILED
    assert "Given up" in console("console-mail").text

    server.refusals = {}
    form_on(console("console-mail"), "Retry them now").send()
    assert worked(letter).state == State.DONE
    assert [mail["Subject"] for mail in server.inbox] == [f"[{challenge.title}] News"]
    assert "No letter is waiting" in console("console-mail").text
    assert "has not taken" not in console("console").text
    assert str(challenge.events.latest("pk")) == "olga retried 1 letter."


@pytest.mark.parametrize("verified", [True, False])
def test_deleting_an_account_removes_no_letter_that_may_be_anothers(challenge, with_mail, verified):
    ada = with_mail("ada", verified=verified)
    services.write_to(["ada@example.org"], challenge, "You are invited", "A link")
    services.write_about_account("ada@example.org", "Confirm", "A link")
    delete_account(ada)
    assert [one.challenge for one in Letter.objects.all()] == ([] if verified else [challenge])


def test_a_letter_is_tried_for_three_days():
    waits = [Letter.retry_delay(attempt).total_seconds() for attempt in range(1, Letter.max_attempts)]
    assert (waits[:3], max(waits), sum(waits) // 86_400) == ([5, 10, 20], 900, 3)


@pytest.mark.parametrize("before", ["waiting", "declined", "invited"])
@pytest.mark.parametrize("has_mail", [True, False])
def test_whoever_is_admitted_is_told_once(challenge, olga, with_mail, settings, before, has_mail):
    (client := Client()).force_login(ada := with_mail("ada"))
    settings.MAIL_IS_CONFIGURED = has_mail
    who = {"email": "ada@example.org"} if before == "invited" else {"user": ada}
    admission.decide(olga, Admission.objects.create(challenge=challenge, state=before, **who), admit=True)
    news = "Your request to join was approved" if before == "waiting" else "You are admitted"
    assert [(one.address, news in one.subject) for one in Letter.objects.all()] == [
        ("ada@example.org", True)
    ] * has_mail
    assert news in client.get(challenge.get_absolute_url() if has_mail else "/").text
    assert news not in client.get("/").text
