import re
from datetime import timedelta

import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.api.models import Token
from datajoust_challenges.mail.models import Letter
from tests.support.site import ago, change

PAGE = "/accounts/tokens/"
NEW = "a new, long password"


def use(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/v1/account")


def filled(client, **typed):
    return {"key": re.search(r'name="key" value="([^"]+)', client.get(PAGE).text)[1], "name": "laptop", **typed}


def secret_on(page):
    return (found := re.search(r'id="secret">([^<]+)', page.text)) and found[1]


@pytest.fixture
def ada(db, client, person):
    (user := person("ada")).set_password("old password")
    user.save()
    client.force_login(user)
    return user


@pytest.mark.parametrize(("typed", "days"), [({}, 90), ({"days": "7"}, 7), ({"days": "never"}, None)])
def test_a_token_lasts_90_days_unless_chosen_otherwise(ada, client, monkeypatch, typed, days):
    assert '<option value="90" selected>' in client.get(PAGE).text
    secret, now = secret_on(client.post(PAGE, filled(client, **typed))), timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(days=days or 9999, minutes=-1))
    assert use(secret).status_code == 200
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(days=days or 9999))
    if days:
        assert (use(secret).status_code, use(secret).json()["code"]) == (401, "bad-token")
        assert f'"laptop" expired on {now + timedelta(days=days):%Y-%m-%d}' in use(secret).json()["message"]
    else:
        assert use(secret).status_code == 200


@pytest.mark.parametrize("days", ["0", "-1", "1.5", "99999999999", "soon"])
def test_a_lifetime_that_is_none_is_refused(ada, client, days):
    assert "whole number of days" in client.post(PAGE, filled(client, days=days)).text
    assert not Token.objects.exists()


def test_a_form_that_is_sent_again_makes_no_second_token(ada, client):
    form = filled(client)
    first, second = client.post(PAGE, form), client.post(PAGE, form)
    assert secret_on(first) == secret_on(second)
    assert ("no second token" in first.text, "no second token" in second.text) == (False, True)
    assert secret_on(first) not in str([*Token.objects.values(), *client.session.items()])
    assert use(secret_on(first)).status_code == 200
    assert not secret_on(client.post(PAGE, form))  # It has been used, so its owner has it.
    assert not secret_on(client.post(PAGE, {"name": "laptop"}))
    revoke = reverse("revoke-token", args=[Token.objects.get().pk])
    assert "is revoked" in client.post(revoke, follow=True).text
    assert "no such token" in client.post(revoke, follow=True).text
    assert "revoked since" in client.post(PAGE, form).text
    assert not Token.objects.exists()


def test_a_secret_is_not_shown_to_whoever_reloads_the_page_later(ada, client):
    client.post(PAGE, form := filled(client))
    change(Token.objects.get(), created_at=ago(minutes=6))
    assert not secret_on(client.post(PAGE, form))


def test_two_tokens_never_look_alike(ada, client):
    assert len({secret_on(client.post(PAGE, filled(client))) for _ in range(2)}) == 2
    assert {one.name for one in Token.objects.all()} == {"laptop", "laptop (2)"}


@pytest.mark.parametrize("way", ["mail", "change", "shell", "admin", "disabled"])
def test_a_new_password_revokes_every_token(ada, client, admin_client, person, with_mail, monkeypatch, way):
    theirs, other = [Token.issue(ada, "a"), Token.issue(ada, "b", None)], Token.issue(person("bob"), "a")
    twice, in_admin = {"password1": NEW, "password2": NEW}, reverse("admin:auth_user_password_change", args=[ada.pk])
    if way == "mail":
        with_mail("ada")
        (visitor := Client()).post(reverse("account_reset_password"), {"email": "ada@example.org"})
        assert use(theirs[0]).status_code == 200  # Anyone can ask for the mail.
        visitor.post(
            visitor.get(re.search(r"/accounts/password/reset/key/\S+", Letter.objects.get().body)[0]).url, twice
        )
    elif way == "change":
        page = client.post(reverse("account_change_password"), twice | {"oldpassword": "old password"}, follow=True)
        assert "tokens that you had are revoked" in page.text
    elif way == "shell":
        monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
        call_command("changepassword", "ada")
    elif way == "admin":
        admin_client.post(in_admin, twice | {"usable_password": "true"})
    else:
        admin_client.post(in_admin, {"usable_password": "false", "unset-password": "1"})
    assert [use(one).status_code for one in (*theirs, other)] == [401, 401, 200]


def test_a_password_that_django_hashes_anew_revokes_nothing(ada, person):
    secret, weak = Token.issue(ada, "a"), make_password("old password", salt="short")
    change(ada, password=weak)
    assert person("ada").check_password("old password")
    assert (person("ada").password != weak, use(secret).status_code) == (True, 200)


def test_the_operator_chooses_how_long_a_token_lasts(db, cli, monkeypatch):
    monkeypatch.setattr("datajoust_platform.server.actions.open_site", lambda: None)
    for options, days in ((), 90), (("--token-days", "2"), 2), (("--token-days", "never"), None):
        token = Token.of(cli("adduser", "ada", "--print-token", *options).out.strip())
        assert token.expires_at == (days and token.created_at + timedelta(days=days))
    assert "whole number" in cli("adduser", "bob", "--print-token", "--token-days", "0").err
