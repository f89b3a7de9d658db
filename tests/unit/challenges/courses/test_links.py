import csv
import re

import pytest

from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.teams import admission, invitations
from datajoust_platform.accounts.services import delete_account
from datajoust_worker.tasks import run_queued_here
from tests.support.pages import form_on
from tests.support.site import change, confirmation_in, confirming

ADA = "ada@example.org"


@pytest.fixture
def link(challenge, console, listed):
    change(challenge, state="invitation")
    assert "hand out the personal links" in console("console-people", names=ADA).text
    return listed()[ADA].link


def test_the_address_admits_nobody_and_the_link_admits_one_account(challenge, link, client, listed, accept, console):
    passwords = {"password1": "horse-battery", "password2": "horse-battery"}
    client.post("/accounts/signup/", {"username": "eve", "email": ADA, **passwords})
    assert client.get(challenge.get_absolute_url()).status_code == 404
    assert client.get(link).status_code == 200  # which does not use it
    assert listed()[ADA].state == "not signed up"
    assert "Admitted" not in console("console-people").text + console("console-roster").text

    client.logout()
    signing_up = client.get(re.search(r'href="([^"]+)">Create an account', client.get(link).text)[1])
    page = form_on(signing_up, "Create account").send(username="ada", **passwords)
    assert "You are taking part." in form_on(page, "Accept the invitation").send().text
    assert (listed()[ADA].state, listed()[ADA].username, listed()[ADA].link) == ("joined", "ada", "")
    assert accept("ada", link).status_code == 200
    refused = accept("eve", link)
    assert "Another account has used this link" in refused.text
    assert refused.client.get(challenge.get_absolute_url()).status_code == 404


def test_a_link_is_replaced_withdrawn_and_renewed(link, console, listed, accept):
    number = listed()[ADA].number
    confirmed = confirmation_in(console("console-link", number, go=""))
    console("console-link", number, confirmed=confirmed)
    second = listed()[ADA].link
    console("console-link", number, confirmed=confirmed)
    assert listed()[ADA].link == second != link
    console("console-link", number, withdraw="")
    assert (listed()[ADA].state, listed()[ADA].link) == ("withdrawn", "")
    console("console-people", names=ADA)
    third = listed()[ADA].link
    for dead in (link, second, third[:-3] + "/", "/invitations/1-" + "0" * 32 + "/"):
        page = accept("ada", dead)
        assert (page.status_code, "does not work" in page.text, "Pets" in page.text) == (404, True, False)
    [row] = csv.DictReader(console("console-links").text.lstrip("\ufeff").splitlines())
    assert (row["email"], row["link"]) == (ADA, f"http://testserver{third}")
    assert "You are taking part." in accept("ada", third).text


def test_a_link_that_the_wrong_account_used_is_replaced_after_a_warning(link, console, listed, accept):
    accept("eve", link)
    number = listed()[ADA].number
    assert "ban their own" in console("console-link", number, withdraw="").text
    asked = console("console-link", number, go="")
    assert "eve has used the invitation" in asked.text
    console("console-link", number, confirmed=confirmation_in(asked))
    accept("ada", listed()[ADA].link)
    assert listed()[ADA].username == "ada"


@pytest.mark.parametrize("others", [["ada"], []])
def test_the_wrong_account_leaves_the_rosters_team_with_the_link(challenge, olga, enrol, listed, accept, others):
    enrol("Ada,1,,Red", "Bo,2,,Red")
    for name in others:
        accept(name, listed()["1"].link)
    accept("eve", listed()["2"].link)
    confirming(invitations.replace_link, olga, invitations.find_invited(challenge, "2"))
    accept("bo", listed()["2"].link)
    teams = dict(challenge.memberships.values_list("user__username", "team__name"))
    assert teams == {"eve": "eve", **dict.fromkeys(["bo", *others], "Red")}


def test_replacing_a_link_says_that_the_team_keeps_what_was_sent(challenge, olga, enrol, listed, accept, submit):
    enrol("Ada,1,,Red", "Bo,2,,Red")
    accept("ada", listed()["1"].link)
    accept("eve", listed()["2"].link)
    submit("eve")
    with pytest.raises(NeedsConfirmation, match="eve has sent still counts for Red"):
        invitations.replace_link(olga, invitations.find_invited(challenge, "2"))


def test_the_page_for_joining_names_the_roster_s_team(console, enrol, listed, accept):
    enrol("Ada,1,,Red", "Bo,2,,")
    console("console-page", "terms", text="Be fair.")
    assert "put you in the team Red" in accept("ada", listed()["1"].link).text
    assert "team of one" in accept("bo", listed()["2"].link).text


def test_inviting_again_does_not_readmit_the_wrong_account(challenge, link, console, listed, accept):
    console("console-page", "terms", text="Be fair.")
    eve = accept("eve", link).client  # who stops at the terms
    console("console-link", listed()[ADA].number, withdraw="")
    console("console-people", names=ADA)
    assert eve.get(challenge.get_absolute_url()).status_code == 404
    accept("ada", listed()[ADA].link)
    assert listed()[ADA].username == "ada"


def test_organizers_and_classmates_do_not_spend_a_link(enrol, listed, accept):
    enrol("Ada,1,,", "Bo,2,,")
    accept("ada", listed()["1"].link)
    assert "cannot compete" in accept("olga", listed()["2"].link).text
    assert "for someone else" in accept("ada", listed()["2"].link).text
    assert listed()["2"].state == "not signed up"


def test_a_link_is_spent_once_the_owner_of_its_address_has_joined(challenge, link, with_mail, accept):
    admission.join(with_mail("ada"), challenge)
    assert "Another account" in accept("eve", link).text


def test_a_link_skips_neither_terms_nor_approval(challenge, link, console, accept, submit):
    change(challenge, needs_approval=True)
    console("console-page", "terms", text="Be fair.")
    page = form_on(accept("ada", link), "Ask to join").send(accept="on")
    assert "waiting for the organizers" in page.text
    with pytest.raises(NotAccepted, match="waiting"):
        submit("ada")
    console("console-admission", challenge.admissions.get(state="waiting").pk, admit="yes")
    assert submit("ada").state == "queued"


@pytest.mark.parametrize("name", ["bo", "bo@example.org"])
def test_an_invitation_from_a_draft_has_a_link_that_works(challenge, olga, with_mail, mailoutbox, accept, name):
    with_mail("bo")
    invitations.invite(olga, change(challenge, state="draft"), [name])
    run_queued_here()
    [link] = re.findall(r"https://joust.example(\S+)", mailoutbox[0].body)
    page = accept("bo", link)
    assert "have not opened the challenge yet" in page.text
    assert page.client.get(challenge.get_absolute_url()).status_code == 404
    change(challenge, state="invitation")
    assert "Join the challenge" in page.client.get(link, follow=True).text


def test_a_deleted_account_leaves_its_row_with_a_new_link(enrol, listed, accept, person):
    enrol("Ada,1,,")
    accept("ada", link := listed()["1"].link)
    delete_account(person("ada"))
    assert (listed()["1"].state, accept("eve", link).status_code) == ("not signed up", 404)
