"""Two tabs on one form."""

from base64 import b64encode

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.test import Client
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from datajoust_challenges.base.edit_forms import STALE, merged, refreshed
from datajoust_challenges.console import publications
from datajoust_challenges.harvest.models import Consensus
from datajoust_challenges.harvest.views import TermsForm
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.review import finalists, objections, periods
from datajoust_challenges.review.models import Entry
from datajoust_challenges.teams.models import Admission
from datajoust_platform.admin import RefusesStaleSaves
from tests.support import editing
from tests.support.pages import form_on, forms_on, stored_rows
from tests.support.site import ago, change
from tests.unit.challenges.test_quotas import all_at_once

SAVE = "Save settings"


@pytest.fixture
def signed_in(person):
    def client(name):
        (found := Client()).force_login(person(name))
        return found

    return client


def refused(form, button=None, **typed):
    """The page that refuses it, once it is certain that nothing was stored."""
    before, page = stored_rows(), form.send(button, **typed)
    assert (page.status_code, STALE in page.text) == (200 if form.action.startswith("/admin/") else 400, True)
    assert stored_rows() == before
    return page


@pytest.mark.parametrize(
    "theirs",
    [
        {"state": "invitation"},
        {"needs_approval": "on", "team_size": "2", "summary": "One\r\nTwo", "email_domains": "a.example, b.example"},
        {"teams_lock_0": "2030-01-02", "teams_lock_1": "10:30", "zone": "Asia/Tokyo"},
    ],
)
def test_a_second_save_keeps_the_changes_of_both_tabs(console, challenge, theirs):
    first, second = (form_on(console("console-settings"), SAVE) for _ in range(2))
    saved = form_on(first.send(**theirs), SAVE)
    refused(second, title="Typed")
    again = form_on(refused(second, title="Typed"), SAVE)  # A reload is refused too.
    page = again.send()
    assert "The settings are saved." in page.text
    assert {name: form_on(page, SAVE)[name] for name in [*theirs, "title"]} == theirs | {"title": "Typed"}
    assert "The settings are saved." not in form_on(page, SAVE).send().text
    unticked = form_on(refused(saved, needs_approval=None, team_size="7"), SAVE)
    assert (unticked["title"], unticked["team_size"], unticked["needs_approval"]) == ("Typed", "7", None)


def test_the_refusal_says_what_changed_and_where_both_did(console, challenge):
    form = form_on(console("console-settings"), SAVE)
    services.change_settings(None, challenge, state="invitation", title="<b>Theirs</b>")
    page = refused(form, title="Ours", team_size="0")
    for said in ("only those whom you invite</td>", "&lt;b&gt;Theirs", "both changed: Title.", "greater than or equal"):
        assert said in page.text
    for damaged in ("", "\xe9", *(b64encode(one).decode() for one in (b"[1]", b'{"title": 1}', b"[" * 9999))):
        refused(form, seen=damaged)
    assert form.send(state="invitation", title="<b>Theirs</b>").status_code == 200  # They agree.


@pytest.mark.django_db(transaction=True)
def test_of_saves_at_the_same_moment_one_is_taken(challenge, olga, signed_in):
    address = reverse("console-settings", args=["pets"])
    tabs = [form_on(signed_in("olga").get(address), SAVE) for _ in range(4)]
    answers = all_at_once(lambda tab: tab.send(follow=False, title=str(id(tab))).status_code, tabs)
    assert sorted(answers) == [302, 400, 400, 400]


def test_changes_to_different_lines_of_a_page_are_joined(console, challenge):
    name = "terms"
    services.change_page(None, challenge, name, "One\n\nTwo\n\nThree")
    form = form_on(console("console-page", name), "Preview")
    services.change_page(None, challenge, name, "One\n\nTwo\n\nTheirs")
    previewed = form.send("Preview", text="Ours\r\n\r\nTwo\r\n\r\nThree")
    assert previewed.status_code == 200
    form_on(refused(form_on(previewed, "Preview")), "Preview").send()
    challenge.refresh_from_db()
    assert challenge.page(name) == "Ours\n\nTwo\n\nTheirs"


LINES = st.lists(st.sampled_from("abcde"), max_size=8).map("\n".join)


@given(LINES, LINES, LINES)
def test_a_merge_loses_no_new_line_without_saying_so(base, ours, theirs):
    assert merged(base, ours, base) == merged(base, base, ours) == merged(base, ours, ours) == (ours, False)
    text, has_clash = merged(base, ours, theirs)
    assert set(ours) - set(base) - {"\n"} <= set(text)
    assert has_clash or set(theirs) - set(base) - {"\n"} <= set(text)


def test_publishing_makes_the_pages_of_rounds_and_tracks_stale(console, challenge, folder, board):
    round_form = form_on(console("console-round", "round-1"), "Save round")
    track_form = form_on(console("console-track", "main"), "Check and save")
    with editing(folder) as document:
        document["tracks"][0]["cap"] = 20
        document["rounds"][0] |= {"quota": {"per_day": 2}, "closes": "2999-01-01T10:00:30Z", "review": {"finalists": 4}}
    publish_folder(folder)
    form_on(refused(round_form, final_picks="3"), "Save round").send()
    round_ = challenge.rounds.model.objects.get()
    assert (round_.final_picks, round_.per_day, round_.finalists, round_.closes_at.second) == (3, 2, 4, 30)
    text = track_form["text"].replace("title: main", "title: Typed")
    assert "Typed is saved" in form_on(refused(track_form, text=text), "Check and save").send().text
    track = challenge.tracks.get()
    assert (track.title, track.latest.scorer.spec.cap) == ("Typed", 20)


def test_a_track_that_changes_while_a_save_is_checked_is_not_undone(console, challenge, folder, monkeypatch):
    form, check = form_on(console("console-track", "main"), "Check and save"), publications.stored_folder

    def overtaken(*arguments):
        with editing(folder) as document:
            document["tracks"][0]["cap"] = 20
        publish_folder(folder)
        return check(*arguments)

    monkeypatch.setattr(publications, "stored_folder", overtaken)
    assert "a track changed" in form.send(text=form["text"].replace("title: main", "title: Typed")).text
    assert challenge.tracks.get().latest.scorer.spec.cap == 20


def test_team_mates_and_organizers_do_not_overwrite_each_other(console, submit, team_up, signed_in):
    submission, team = submit("ada").submission, team_up("ada", "bob")
    address = reverse("submission-describe", args=[submission.pk])
    hers, his = (forms_on(signed_in(name).get(address))[-1] for name in ("ada", "bob"))
    hers.send(method="Hers")
    forms_on(refused(his, description="His"))[-1].send()
    assert (refreshed(submission).method, submission.description) == ("Hers", "His")

    mate, organizer = (
        form_on(signed_in("bob").get("/challenges/pets/team/"), "Rename"),
        console("console-team", team.pk),
    )
    form_on(organizer, "Rename").send(name="Decent")
    assert form_on(refused(mate, name="Rude"), "Rename")["name"] == "Rude"

    form_on(organizer, "Ban this team").send(ban_reason="First")
    assert "Second" in refused(form_on(organizer, "Ban this team"), ban_reason="Second").text
    deciding = form_on(console("console-submission", submission.pk), "Disqualify")
    deciding.send("Disqualify", reason="First")
    assert "Second" in refused(deciding, "Disqualify", reason="Second").text


def test_a_decision_on_a_request_is_not_reversed_from_an_old_page(console, challenge, person):
    asked = Admission.objects.create(challenge=challenge, user=person("ada"), state="waiting")
    form = form_on(console("console-people"), "Decline")
    form.send("Decline")
    assert "ada is now declined" in form.send("Admit").text
    assert refreshed(asked).state == "declined"


def test_a_review_acts_only_on_what_its_page_showed(board, submit, olga, person, signed_in):
    for name in ("ada", "bob"):
        submit(name, score=True)
    board.baseline_runs.all().delete()
    change(board.round, finalists=2, closes_at=ago(minutes=1))
    periods.advance_reviews()
    entry = Entry.objects.get(team__name="ada")
    finalists.disclose(person("ada"), entry, "Read", "https://a.example")
    objection = objections.raise_objection(person("bob"), entry, "A rule", "Grounds")
    hers, organizers = (signed_in(name).get(entry.get_absolute_url()) for name in ("ada", "olga"))

    finalists.disclose(person("ada"), entry, "Unread", "https://a.example")
    form_on(refused(form_on(hers, "Save the description"), code_url="https://b.example"), "Save the description").send()
    assert (refreshed(entry).description, entry.code_url) == ("Unread", "https://b.example")
    form_on(refused(form_on(organizers, "Sign off as reviewed")), "Sign off as reviewed").send()
    assert refreshed(entry).signed_off_at

    objections.decide(olga, objection, "withdrawn", "Theirs")
    page = refused(form_on(organizers, "Record the decision"), decision="dismiss", reason="Ours")
    form_on(page, "Record the decision").send()
    assert refreshed(objection).state == "dismissed"


def test_the_terms_of_a_harvest_are_not_overwritten(console, board, submit):
    merged = [submit(name, score=True).submission_id for name in ("ada", "bob")]
    made = {"split": "public", "merged": merged, "state": "done", "licence": "Old", "credit": "Old"}
    consensus = Consensus.objects.create(board=board, version=board.version, **made)
    seen = TermsForm(None, board.round.challenge, lambda: {"licence": "Old", "credit": "Old"}).seen
    change(consensus, licence="Theirs")
    page = console("harvest", "round-1", "main", licence="Old", credit="Ours", seen=seen)
    assert (page.status_code, refreshed(consensus).licence) == (400, "Theirs")


def test_the_admin_does_not_undo_a_change_to_an_account(admin_client, person):
    ada, group = person("ada"), Group.objects.create(name="New")
    form = forms_on(admin_client.get(reverse("admin:accounts_user_change", args=[ada.pk])))[-1]
    ada.groups.add(group)
    change(ada, is_active=False, last_login=ago(days=1), password="hashed")
    page = refused(form, first_name="Ada")
    assert "hashed" not in page.text
    assert forms_on(page)[-1].send().redirect_chain
    assert (refreshed(ada).first_name, ada.is_active, list(ada.groups.all())) == ("Ada", False, [group])
    form = forms_on(admin_client.get(reverse("admin:auth_group_change", args=[group.pk])))[-1]
    change(group, name="Renamed")
    refused(form)
    assert all(isinstance(one, RefusesStaleSaves) for one in admin.site._registry.values())


def test_a_second_tab_does_not_rename_the_challenge_again(console):
    first, second = (form_on(console("console-rename"), "Rename") for _ in range(2))
    first.send(name="cats")
    assert form_on(refused(second, name="dogs"), "Rename")["name"] == "dogs"
