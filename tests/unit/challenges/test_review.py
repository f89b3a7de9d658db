import hashlib
import json
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Board, Round, SpentFile
from datajoust_challenges.hosting.reveals import is_in_play
from datajoust_challenges.review import audits, finalists, objections, periods
from datajoust_challenges.review.models import Entry
from datajoust_challenges.submissions.models import Score
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.services.upkeep import carry_due_picks
from datajoust_challenges.teams import admission
from datajoust_challenges.teams.models import Membership
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.upkeep import keep_up
from datajoust_platform.accounts.services import delete_account
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list, selection_folder
from tests.support.accessibility import serious_findings
from tests.support.site import ago, change, set_scores

# By public score: ada, bob, cy and then dee, who is no finalist.
PICKS = {"ada": range(30), "bob": range(12), "cy": range(4), "dee": range(2)}
REVIEW = "/challenges/pets/review/"


@pytest.fixture
def folder(request, tmp_path):
    folder = selection_folder(tmp_path / "pets")
    with editing(folder) as document:
        document["rounds"][0]["review"] = {"finalists": 3}
        if getattr(request, "param", "") == "no private split":
            del document["tracks"][0]["tasks"][0]["private"]
    return folder


@pytest.fixture
def entries(board, submit, olga):
    """By team, once the review has begun and its drawn audit is done."""
    board.baseline_runs.all().delete()
    submit("ada", range(3), score=True)
    for name, rows in PICKS.items():
        submit(name, rows, score=True)
    change(board.round, closes_at=ago(minutes=1))
    work()
    return {entry.team.name: entry for entry in Entry.objects.all()}


def work():
    periods.advance_reviews()
    run_queued_here()
    periods.advance_reviews()


@pytest.fixture
def visit(person):
    def send(name, address, **data):
        client = Client()
        if name:
            client.force_login(person(name))
        return client.post(address, data, follow=True) if data else client.get(address)

    return send


@pytest.fixture
def reveal(olga, board):
    def now():
        with pytest.raises(NeedsConfirmation) as asked:
            rounds.reveal_now(olga, board.round)
        rounds.reveal_now(olga, board.round, asked.value.token)

    return now


def rows(**query):
    found = Client().get("/api/v1/challenges/pets/leaderboard", query).json()["items"]
    return {row["team"]: row for row in found}


def upheld(entry, person, remedy):
    objection = objections.raise_objection(person("cy"), entry, "No outside data", "It uses some.")
    objections.decide(person("olga"), objection, remedy, "It does.")
    return objection


def test_finalists_are_the_public_best_and_each_reviews_another(entries, board):
    assert entries.keys() == {"ada", "bob", "cy"}
    assert {one.reviewer.name for one in entries.values()} == entries.keys()
    assert all(one.reviewer != one.team for one in entries.values())
    seed = board.round.review.seed
    drawn = min(entries.values(), key=lambda one: hashlib.sha256(f"{seed}:{one.submission_id}".encode()).hexdigest())
    assert [one.marks for one in entries.values()] == [["reproduced"] * (one == drawn) for one in entries.values()]
    assert seed in board.round.challenge.events.get(action="review-begun").subject


def test_it_begins_only_once_everything_is_scored_and_is_never_skipped(board, submit, olga):
    board.baseline_runs.all().delete()
    failed = change(submit("ada"), state="failed")
    for closed in (ago(seconds=1), ago(minutes=1)):
        change(board.round, closes_at=closed, reveal_at=timezone.now())
        work()
        assert not Entry.objects.exists()
    decisions.retry(olga, failed.submission)
    work()
    work()
    assert Entry.objects.get().marks == ["reproduced"]
    assert not Round.objects.get().is_revealed
    with pytest.raises(NotAccepted, match="has closed"):
        submit("slow", received_at=ago(minutes=1.001), on=change(board.round, opens_at=ago(days=1)).boards.get())
    rounds.reveal_now(olga, board.round)
    assert Round.objects.get().is_revealed


def test_who_may_do_what(entries, visit, person, reveal):
    entry, everyone = entries["ada"], ["", "dee", "ada", "bob", "cy", "olga"]
    address, objection = entry.get_absolute_url(), upheld(entries["bob"], person, "dismiss")

    def let_in(address, **data):
        return {name for name in everyone if visit(name, address, **data).status_code in (200, 400)} - {""}

    assert let_in(address) == {"ada", "bob", "cy", "olga"}
    assert [name for name in everyone if address in visit(name, REVIEW).text] == ["ada", "bob", "cy", "olga"]
    assert let_in(address, step="disclose", description="Mine", code_url="https://a.example") == {"ada"}
    assert let_in(address, step="sign-off") == {entry.reviewer.name, "olga"}
    assert let_in(address, step="audit") == let_in(REVIEW, team="nobody", track="main") == {"olga"}
    assert let_in(f"{address}fix/") == {"ada"}
    assert visit("olga", f"{REVIEW}{'9' * 30}/").status_code == 404
    other = entries["bob"].get_absolute_url()
    assert let_in(other, step=f"decide-{objection.pk}", decision="dismiss", reason="No") == {"olga"}
    assert let_in(other, step=f"reply-{objection.pk}", text="Hm") == {"ada", "bob", "cy", "olga"}
    work()
    reveal()
    assert "Mine" in visit("", address).text
    assert visit("dee", other, step=f"reply-{objection.pk}", text="Late").status_code == 400
    assert not objection.messages.filter(text="Late").exists()


def test_finalists_see_no_private_score_and_markup_stays_text(entries, visit, person, olga):
    markup = "<img src=x onerror=alert(1)>"
    finalists.disclose(person("ada"), entries["ada"], markup, "https://a.example")
    objections.raise_objection(person("bob"), entries["ada"], markup, markup)
    audits.request_audit(olga, entries["bob"])
    work()

    def everything(name):
        pages = [visit(name, one).text for one in (REVIEW, *(entry.get_absolute_url() for entry in entries.values()))]
        return re.sub(r'csrfmiddlewaretoken" value="\w+"', "", str(pages))

    before = everything("bob")
    Score.objects.filter(split="private").update(value=0.4321)
    assert everything("bob") == before
    assert "0.4321" in everything("olga")
    assert "<img src=x" not in before
    assert before.count("&lt;img src=x") == 3


@pytest.mark.parametrize("folder", ["", "no private split"], indirect=True)
def test_a_withdrawal_shows_at_the_reveal_and_no_unreviewed_entry_fills_in(entries, person, board, olga):
    before = rows()
    upheld(entries["ada"], person, "withdrawn")
    assert rows() == before
    change(board.round, reveal_at=timezone.now())
    work()
    assert set(rows()) == set(rows(split="public")) == {"bob", "cy", "dee"}


def test_an_open_objection_holds_up_the_reveal(entries, person, board, olga, client):
    objection = objections.raise_objection(person("bob"), entries["ada"], "A rule", "Grounds")
    with pytest.raises(NotAccepted, match=r"waits for: open objections \(1\)"):
        rounds.reveal_now(olga, board.round)
    change(board.round, reveal_at=timezone.now())
    keep_up()
    assert client.get(board.get_absolute_url(), {"split": "private"}).status_code == 404
    assert not SpentFile.objects.exists()
    objections.decide(olga, objection, "dismiss", "It is allowed.")
    keep_up()
    assert rows()["ada"]["split"] == "private"
    assert SpentFile.objects.exists()


def test_a_fix_replaces_its_entry_and_is_reviewed_anew(entries, person, visit, reveal, olga, board, challenge):
    entry, before = entries["ada"], rows()

    def send(content):
        return visit("ada", f"{entry.get_absolute_url()}fix/", upload=SimpleUploadedFile("fix.csv", content))

    finalists.disclose(person("ada"), entry, "Medoids", "https://a.example")
    finalists.sign_off(olga, entry)
    assert "only once an organizer has upheld" in send(id_list(range(8))).text
    upheld(entry, person, "to-fix")
    with pytest.raises(NotAccepted, match="entries to be fixed"):
        rounds.reveal_now(olga, board.round)
    assert "The fix was not taken" in send(id_list([999])).text
    send(id_list(range(8)))
    change(entry.fixed_by.get().submission.evaluations.get(), state="failed")
    work()
    send(id_list(range(9)))
    work()
    fix = entry.fixed_by.get(outcome="standing")
    assert (fix.description, fix.reviewer, fix.marks, rows()) == ("Medoids", entry.reviewer, ["fixed"], before)
    with pytest.raises(NotAccepted, match="fixes to be signed off"):
        rounds.reveal_now(olga, board.round)
    finalists.sign_off(person(fix.reviewer.name), fix)
    reveal()
    final, own = rows()["ada"], Score.objects.get(evaluation__submission=fix.submission, split="private")
    assert (final["score"], final["marks"]) == (own.value, ["reviewed", "fixed"])
    assert rows(split="public")["ada"]["score"] < before["ada"]["score"]
    logged = set(challenge.events.values_list("action", flat=True))
    assert logged >= {"disclosed", "signed-off", "objected", "objection-upheld", "fix-submitted", "review-published"}
    assert logged >= {"review-begun", "finalist-entered", "audit-started", "audit-finished", "fix-reopened"}


def test_an_audit_that_differs_raises_an_objection(entries, olga):
    entry = entries["bob"]
    set_scores(entry.submission.evaluations.get(), private=0.999)
    audit = audits.request_audit(olga, entry)
    work()
    audit.refresh_from_db()
    assert (audit.verdict, entry.objections.get().state, entry.marks) == ("differs", "open", [])
    assert set(rows()) == set(PICKS)


@pytest.mark.parametrize(("device", "verdict"), [("CPU", "differs"), ("Another GPU", "reproduced")])
def test_on_another_device_an_audit_may_differ_within_the_interval(entries, olga, device, verdict):
    score = entries["bob"].submission.evaluations.get().scores.get(split="private")
    change(score, value=score.value - 0.001, result=score.result | {"device": device})
    audit = audits.request_audit(olga, entries["bob"])
    work()
    audit.refresh_from_db()
    assert audit.verdict == verdict


def test_a_changed_description_needs_a_new_sign_off_and_goes_with_its_account(entries, person, olga):
    entry = entries["cy"]
    with pytest.raises(NotAccepted, match="whose method is described"):
        finalists.sign_off(olga, entry)
    finalists.disclose(person("cy"), entry, "First", "https://a.example")
    finalists.sign_off(olga, entry)
    finalists.disclose(person("cy"), entry, "Second", "https://a.example")
    objection = objections.raise_objection(person("cy"), entries["ada"], "A rule", "My words")
    delete_account(person("cy"))
    entry.refresh_from_db()
    assert (entry.signed_off_at, entry.code_url) == (None, "")
    assert "Erased" in entry.description == objection.messages.get().text


def test_a_decision_can_be_taken_back_and_only_a_closed_track_moves(entries, person, olga):
    milder = objections.raise_objection(olga, entries["ada"], "A rule", "Grounds")
    objection = upheld(entries["ada"], person, "withdrawn")
    with pytest.raises(NotAccepted, match="that this track allows"):
        objections.decide(olga, objection, "moved", "Why")
    objections.decide(olga, milder, "to-fix", "It does.")
    outcomes = [Entry.objects.get(pk=entries["ada"].pk).outcome]
    for one in (objection, milder):
        objections.decide(olga, one, "dismiss", "We misread it.")
        outcomes.append(Entry.objects.get(pk=entries["ada"].pk).outcome)
    assert outcomes == ["withdrawn", "to-fix", "standing"]


def test_what_would_help_a_fix_or_tell_of_one_waits_for_the_reveal(entries, board, challenge, olga, reveal):
    rules = rounds.following(board.round, timezone.now()).model_copy(update={"carry_picks": True, "closes": None})
    later = rounds.apply_round(olga, challenge, rules.model_copy(update={"review": None}))
    carry_due_picks()
    assert not later.boards.get().has_entries()
    change(later, closes_at=timezone.now())
    assert is_in_play(board.version)
    reveal()
    assert not is_in_play(board.version)
    change(later, closes_at=None)
    carry_due_picks()
    assert later.boards.get().has_entries()


def test_an_organizer_adds_a_finalist_and_cannot_reopen_the_round(entries, olga, board, folder):
    periods.add_finalist(olga, Board.objects.get(), "DEE")
    assert Entry.objects.get(team__name="dee").reviewer is None
    with pytest.raises(NotAccepted, match="has begun"):
        publish_folder(folder)


def test_the_round_form_keeps_a_review(board, console):
    form = console("console-round", "round-1").context["form"]
    assert form.initial["finalists"] == 3
    data = {"title": "One", "zone": "UTC", "opens_0": f"{ago(days=2):%Y-%m-%d}", "tracks": "main", "final_picks": 1}
    console("console-round", "round-1", **data, finalists=5)
    assert Round.objects.get().as_spec().review.finalists == 5


@pytest.mark.thorough
@pytest.mark.any_database
def test_its_pages_have_no_serious_accessibility_finding(entries, visit, person, reveal, board):
    objection, address = upheld(entries["ada"], person, "to-fix"), entries["ada"].get_absolute_url()
    visits = [("olga", REVIEW), ("dee", REVIEW), ("olga", address), ("ada", address), ("ada", f"{address}fix/")]
    pages = {one: visit(*one).text for one in visits}
    objections.decide(person("olga"), objection, "dismiss", "It is allowed.")
    reveal()
    pages |= {one: visit("", one).text for one in (board.get_absolute_url(), f"{board.get_absolute_url()}pictures/")}
    assert serious_findings(pages) == []


def private_score(submission):
    return Score.objects.get(evaluation__submission=submission, split="private").value


@pytest.fixture
def fixed(entries, person, visit, olga):
    """The objection that made ada send a fix, which is signed off."""
    finalists.disclose(person("ada"), entry := entries["ada"], "Medoids", "https://a.example")
    objection = upheld(entry, person, "to-fix")
    visit("ada", f"{entry.get_absolute_url()}fix/", upload=SimpleUploadedFile("fix.csv", id_list(range(9))))
    work()
    finalists.sign_off(olga, entry.fixed_by.get())
    return objection


@pytest.mark.parametrize(
    ("decisions_", "counts"), [(["withdrawn"], None), (["dismiss"], "original"), (["withdrawn", "to-fix"], "fix")]
)
def test_a_decision_that_changes_after_the_fix_holds(fixed, entries, olga, reveal, decisions_, counts):
    for decision in decisions_:
        objections.decide(olga, fixed, decision, "On second thoughts.")
    reveal()
    sent = {"original": entries["ada"].submission, "fix": entries["ada"].fixed_by.get().submission}
    assert private_score(sent["original"]) != private_score(sent["fix"])
    assert rows().get("ada", {}).get("score") == (counts and private_score(sent[counts]))
    assert ("ada" in rows(split="public")) == bool(counts)


@pytest.mark.parametrize(("sent_late", "minutes"), [(True, 5), (False, 0)])
def test_a_fix_is_as_late_as_the_entry_that_it_replaces(fixed, entries, board, olga, sent_late, minutes):
    entry, round_ = entries["ada"], change(board.round, closes_at=ago(hours=1))
    round_.extensions.create(team=entry.team, until=round_.closes_at + timedelta(days=1))
    change(entry.submission, received_at=round_.closes_at + timedelta(minutes=5 if sent_late else -5))
    Membership.objects.update(joined_at=ago(days=1))
    rows = gradebook(Viewer(olga, round_.challenge), Board.objects.get()).rows
    ada = next(row for row in rows if row.username == "ada")
    assert (ada.submission, ada.minutes_late) == (entry.fixed_by.get().submission_id, minutes)


def test_a_fix_falls_with_the_entry_that_is_disqualified(fixed, entries, olga, reveal):
    decisions.set_disqualified(olga, entries["ada"].submission, "Outside data", disqualified=True)
    reveal()
    assert "ada" not in rows()


@pytest.mark.parametrize("folder", ["", "no private split"], indirect=True)
@pytest.mark.parametrize("is_reinstated_after_the_reveal", [False, True])
def test_a_disqualified_finalist_is_out_until_reinstated(entries, olga, visit, board, is_reinstated_after_the_reveal):
    entry = entries["ada"]
    decisions.set_disqualified(olga, entry.submission, "Outside data", disqualified=True)
    for page in (REVIEW, entry.get_absolute_url()):
        assert ">Disqualified<" in visit("bob", page).text
    with pytest.raises(NotAccepted, match="no longer stands"):
        audits.request_audit(olga, entry)
    if is_reinstated_after_the_reveal:
        change(board.round, reveal_at=timezone.now())
        work()
        assert "ada" not in rows()
    decisions.set_disqualified(olga, entry.submission, "Appeal upheld", disqualified=False)
    change(board.round, reveal_at=timezone.now())
    work()
    final = Score.objects.get(evaluation__submission=entry.submission, split=board.version.ranked_splits[-1])
    assert (rows()["ada"]["score"], "Disqualified" in visit("bob", REVIEW).text) == (final.value, False)


@pytest.mark.parametrize("has_another", [True, False])
def test_what_was_out_as_the_review_began_is_reviewed_and_ranked_once_reinstated(
    board, submit, olga, reveal, has_another
):
    board.baseline_runs.all().delete()
    if has_another:
        submit("ada", range(3), score=True)
    best = {name: submit(name, picked, score=True).submission for name, picked in PICKS.items()}["ada"]
    change(board.round, closes_at=ago(minutes=1))
    decisions.set_disqualified(olga, best, "Outside data", disqualified=True)
    work()
    decisions.set_disqualified(olga, best, "Appeal upheld", disqualified=False)
    assert [one.submission for one in Entry.objects.filter(team=best.team) if one.stands] == [best]
    reveal()
    assert rows()["ada"]["score"] == private_score(best)


@pytest.mark.parametrize("has_another", [True, False])
def test_what_had_failed_as_the_review_began_is_reviewed_and_ranked_once_scored(
    board, submit, olga, reveal, has_another
):
    board.baseline_runs.all().delete()
    for name, picked in (PICKS | {"ada": range(3)}).items():
        if has_another or name != "ada":
            submit(name, picked, score=True)
    best = change(submit("ada", PICKS["ada"]), state="failed").submission
    change(board.round, closes_at=ago(minutes=1))
    decisions.set_disqualified(olga, best, "It holds up the review", disqualified=True)
    work()
    decisions.set_disqualified(olga, best, "The fault was ours", disqualified=False)
    decisions.retry(olga, best)
    work()
    assert [one.submission for one in Entry.objects.filter(team=best.team) if one.stands] == [best]
    reveal()
    assert rows()["ada"]["score"] == private_score(best)


def test_a_banned_finalist_is_out_and_its_fix_is_not_awaited(entries, person, olga, visit, reveal):
    upheld(entries["ada"], person, "to-fix")
    admission.set_ban(olga, entries["ada"].team, "Several accounts", banned=True)
    assert ">Banned<" in visit("bob", REVIEW).text
    reveal()
    assert "ada" not in rows()


def test_an_objection_a_reply_or_a_decision_that_is_sent_twice_is_taken_once(entries, person, olga):
    first, second = (objections.raise_objection(person("bob"), entries["ada"], "A rule", "Grounds") for _ in range(2))
    for step in (lambda: objections.reply(olga, first, "Hm"), lambda: objections.decide(olga, first, "dismiss", "No")):
        step()
        with pytest.raises(NotAccepted, match=r"just sent|recorded already"):
            step()
    assert (first, first.messages.count()) == (second, 3)


def test_a_review_by_command(entries, organize, participate, command, tmp_path):
    ada, cy, entry = participate("ada"), participate("cy"), entries["ada"].pk
    assert [one["team"] for one in cy.json("review")["entries"]] == ["ada", "bob", "cy"]
    for outsider in (participate("dee"), participate("eve")):
        assert outsider.json("review")["entries"] == []
        assert "no such entry" in outsider.refusal("entry", entry)
    words = ["Margins.", "--code-url", "https://a.example"]
    assert "own team" in cy.refusal("disclose", entry, *words)
    ada("disclose", entry, *words)
    assert "reviewer or an organizer" in ada.refusal("sign-off", entry)
    assert participate(entries["ada"].reviewer.name)("sign-off", entry).endswith(f"signed off entry {entry}.")
    cy("object", entry, "It uses some.", "--rule", "No outside data")
    (objection,) = (one["id"] for one in organize.json("entry", entry)["objections"])
    assert "no such objection" in participate("dee").refusal("reply", objection, "Me too.")
    ada("reply", objection, "A little.")
    assert "It waits for: " in organize("review")
    assert "valid choice" in organize.refusal("decide", objection, "moved", "--reason", "It is no container.")
    organize("decide", objection, "to-fix", "--reason", "It does.")
    assert "  olga: Upheld: the entry must be fixed. It does." in cy("entry", entry)
    (file := tmp_path / "fix.csv").write_bytes(id_list(range(20)))
    assert "own team" in command("cy", "submit", "pets", file, "--fixes", entry).err
    first, again = (command("ada", "submit", "pets", file, "--fixes", entry, "--json").out for _ in range(2))
    work()
    fix = Entry.objects.get(fixes=entry)
    assert json.loads(first)["id"] == json.loads(again)["id"] == fix.submission_id
    organize("audit-entry", fix.pk)
    organize("add-finalist", "dee")
    work()
    assert participate("dee").json("entry", fix.pk)["audits"] == ["reproduced"]
    private = {f"{value}" for value in Score.objects.filter(split="private").values_list("value", flat=True)}
    public = {f"{value}" for value in Score.objects.filter(split="public").values_list("value", flat=True)}
    assert not [value for value in private - public if value in cy("review", "--json")]
