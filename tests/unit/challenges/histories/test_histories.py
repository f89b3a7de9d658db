"""Random histories through the real services. After each step, the site must agree with model.py."""

import io
import os
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
import time_machine
from allauth.account.models import EmailAddress
from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import datajoust
from datajoust.data.submission import Submission as Upload
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.folders import apply_folder, publish_folder, stored_folder
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.review import finalists, objections, periods
from datajoust_challenges.review.access import may_see_review
from datajoust_challenges.review.models import Entry, Objection
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import BaselineRun, Evaluation, Submission
from datajoust_challenges.submissions.ranking.entries import final_picks
from datajoust_challenges.submissions.services import decisions, rescores, rollbacks
from datajoust_challenges.submissions.services.upkeep import carry_due_picks
from datajoust_challenges.submissions.sources import allowance, source_of
from datajoust_challenges.submissions.uploads import About
from datajoust_challenges.teams import admission, extensions
from datajoust_challenges.teams import members as changing
from datajoust_challenges.teams.models import Invitation, Membership, Team
from datajoust_challenges.teams.viewer import Viewer
from datajoust_platform.accounts.services import delete_account
from tests.support import editing, id_list, selection_folder
from tests.support.site import change, confirming, send_upload, worked
from tests.unit.challenges.histories import model

NAMES = ["ada", "bob", "cy", "dee"]
# The last is the first in another order, so that two submissions tie.
CONTENTS = [id_list(range(start, start + count)) for start in (0, 30, 60) for count in (3, 6, 21)] + [
    id_list([2, 1, 0])
]
SPLITS = ("public", "private")
EXTENSION = timedelta(days=60)  # more than a history can wait a day at a time
taken = Counter()  # steps that the site allowed, by service
people, contents, anything = st.sampled_from(NAMES), st.integers(0, len(CONTENTS) - 1), st.integers(0, 59)


def one_of(items, number):
    return items[number % len(items)]


def succeeds(is_allowed, service, *arguments, **options):
    """The service must refuse exactly when the model does."""
    try:
        service(*arguments, **options)
    except (NotAccepted, PermissionDenied) as refusal:
        if is_allowed:
            raise AssertionError(f"The rules allow this, and the site says: {refusal}") from refusal
        return False
    assert is_allowed, "The site allowed what the rules do not."
    taken[(arguments[0] if service is confirming else service).__name__] += 1
    return True


def new_account(name):
    person = get_user_model().objects.create(username=name)
    return EmailAddress.objects.create(user=person, email=f"{name}@example.org", verified=True).user


class History(RuleBasedStateMachine):
    def __init__(self, olga, versions, scores, clock):
        super().__init__()
        self.olga, self.versions, self.scores, self.clock = olga, versions, scores, clock
        self.rescorings, self.stack = 0, ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)

    def teardown(self):
        self.stack.close()

    @property
    def challenge(self):
        return Challenge.objects.get()

    @property
    def board(self):
        return Board.objects.select_related("round__challenge", "version").get(round__name="round-1")

    @initialize(
        final_picks=st.integers(1, 2),
        finalists=st.sampled_from([2, 3, 1, None]),
        team_size=st.integers(2, 3),
        first=st.lists(st.tuples(people, contents, st.booleans()), min_size=3, max_size=7),
        teamed=st.lists(st.permutations(NAMES), min_size=1, max_size=2),
        is_late=st.booleans(),
        carries=st.booleans(),
    )
    def begin(self, final_picks, finalists, team_size, first, teamed, is_late, carries):
        self.clock.shift(timedelta(days=1))
        self.clock.move_to(timezone.now().replace(hour=6))
        rules = {"per_day": 3, "per_round": 5, "final_picks": final_picks, "finalists": finalists}
        Round.objects.update(opens_at=timezone.now(), **rules)
        if carries:
            following = rounds.following(self.board.round, timezone.now() + timedelta(seconds=1))
            following = following.model_copy(update={"carry_picks": True, "review": None})
            confirming(rounds.save_round, self.olga, self.challenge, following, is_new=True)
            self.clock.shift(timedelta(seconds=1))
        change(self.challenge, team_size=team_size, created_at=timezone.now())  # which caches of boards go by
        self.model = model.Model(self.scores, team_size=team_size, carries=carries, **rules)
        self.accounts = {name: new_account(name) for name in NAMES}
        for name, content, is_picked in first:
            self.submit(name, content)
            if is_picked:
                self.pick(-1, wanted=True)
        for name, invitee, *_ in teamed:
            self.invite(name, invitee, accepts=True, gives_up=True)
        if is_late:  # or few histories would get far into a review
            self.close(goes_on=True)

    def joined(self, name):
        """The model's team, with the number that the site gave it."""
        team = self.model.join(name)
        team.id = team.id or Membership.objects.get(user=self.accounts[name]).team_id
        return team

    def work(self):
        BaselineRun.objects.all().delete()
        for evaluation in Evaluation.objects.filter(state="queued"):
            worked(evaluation)

    @precondition(lambda self: not all(map(self.model.team_of, NAMES)))
    @rule(name=people)
    def join(self, name):
        if succeeds(self.model.may_join(name), admission.join, self.accounts[name], self.challenge):
            self.joined(name)

    @rule(name=people, invitee=people, accepts=st.booleans(), gives_up=st.booleans())
    def invite(self, name, invitee, accepts, gives_up):
        is_allowed = self.model.may_invite(name, invitee)
        if succeeds(is_allowed, changing.invite, self.accounts[name], self.challenge, self.accounts[invitee]):
            (team := self.joined(name)).invited.add(invitee)
            if accepts:
                self.accept(self.invitations().index((invitee, team)), gives_up)

    def invitations(self):
        return [(name, team) for team in self.model.teams for name in sorted(team.invited)]

    @precondition(invitations)
    @rule(number=anything, gives_up=st.booleans())
    def accept(self, number, gives_up):
        name, team = one_of(self.invitations(), number)
        brought, count = self.model.surplus(name, team)
        given_up = brought[: max(0, count)] if gives_up else []
        is_allowed = self.model.may_accept(name, team) and len(given_up) >= count
        invitation = Invitation.objects.get(team=team.id, user=self.accounts[name]).pk
        unpick = [one.id for one in given_up]
        if succeeds(is_allowed, changing.accept, self.accounts[name], self.challenge, invitation, unpick):
            for one in given_up:
                one.chosen = False
            old = self.model.join(name)
            old.id = old.id or Team.objects.latest("pk").pk
            self.model.accept(name, team)

    @precondition(lambda self: any(len(team.members) > 1 for team in self.model.teams))
    @rule(number=anything)
    def leave(self, number):
        name = one_of([name for name in NAMES if len(self.model.team_to_be(name).members) > 1], number)
        if succeeds(self.model.may_join(name), changing.leave, self.accounts[name], self.challenge):
            self.model.leave(name)
            self.joined(name)

    @rule(name=people)
    def delete_account_and_sign_up_again(self, name):
        delete_account(self.accounts[name])
        self.model.delete_account(name)
        self.accounts[name] = new_account(name)

    @rule(name=people, content=contents)
    def submit(self, name, content):
        team, upload = self.model.team_to_be(name), Upload("entry.csv", CONTENTS[content])
        is_repeat = self.model.may_join(name) and any(one.content == content for one in self.model.of(team))
        is_allowed = is_repeat or self.model.may_submit(name)
        if succeeds(is_allowed, send_upload, self.accounts[name], self.board, upload) and not is_repeat:
            team, uses_grant = self.joined(name), 0 in self.model.left(team)[:2]
            self.sent(team, content, uses_grant=uses_grant)

    def sent(self, team, content, **facts):
        submission = model.Submission(Submission.objects.latest("pk").pk, team, content, self.model.day, **facts)
        self.model.submissions.append(submission)
        team.spent.add(submission)
        self.work()

    @rule(number=anything, wanted=st.sampled_from([True, True, False]))
    def pick(self, number, wanted):
        one = one_of(self.model.submissions, number)
        name = min(one.team.members or NAMES)
        is_allowed = name in one.team.members and self.model.may_pick(one, wanted)
        if succeeds(
            is_allowed, decisions.set_pick, self.accounts[name], Submission.objects.get(pk=one.id), picked=wanted
        ):
            one.chosen = wanted

    @precondition(lambda self: not self.model.ended)
    @rule(number=anything, count=st.integers(1, 2))
    def grant(self, number, count):
        team = one_of(self.model.teams, number)
        if succeeds(
            not team.merged_into, decisions.grant, self.olga, Team.objects.get(pk=team.id), self.board, count, ""
        ):
            team.granted += count

    @precondition(lambda self: not self.model.ended)
    @rule()
    def wait_a_day(self):
        self.clock.shift(timedelta(days=1))
        self.model.day += 1

    @rule(number=anything, lifts=st.booleans())
    def ban_or_unban(self, number, lifts):
        teams = [team for team in self.model.teams if team.members]
        if teams := [team for team in teams if team.banned and lifts] or teams:
            team = one_of(teams, number)
            admission.set_ban(self.olga, Team.objects.get(pk=team.id), "A reason", banned=not team.banned)
            self.model.set_banned(team, not team.banned)

    @rule(number=anything, reinstates=st.booleans())
    def disqualify_or_reinstate(self, number, reinstates):
        sent = self.model.submissions
        one = one_of([one for one in sent if one.disqualified and reinstates] or sent, number)
        wanted = not one.disqualified
        decisions.set_disqualified(self.olga, Submission.objects.get(pk=one.id), "A reason", disqualified=wanted)
        self.model.set_disqualified(one, wanted)

    @precondition(lambda self: self.rescorings < 2)  # which are slow
    @rule()
    def rescore(self):
        self.rescorings += 1
        self.model.version = 1 - self.model.version
        confirming(apply_folder, *self.versions[self.model.version], self.olga, state=None, tracks_only=True)
        rescores.start(self.olga, board := self.board)
        self.work()
        confirming(rescores.switch, self.olga, board, board.pending_version.sha256)

    @precondition(lambda self: self.rescorings == 1)
    @rule()
    def roll_back(self):
        self.rescorings, self.model.version = 2, 0
        track = self.board.track
        for _ in range(2):  # The second time, what was sent since has its scores.
            succeeds(True, confirming, rollbacks.roll_back, self.olga, track, track.versions.earliest("pk"))
            self.work()

    @precondition(lambda self: not self.model.closed)
    @rule(goes_on=st.booleans())
    def close(self, goes_on):
        confirming(rounds.close_now, self.olga, self.board.round)
        self.model.closed = True
        if goes_on and self.model.finalists:
            self.begin_the_review()

    @precondition(lambda self: self.model.closed)
    @rule(number=anything, content=st.none() | contents)
    def extend(self, number, content):
        team = one_of(self.model.teams, number)
        arguments = (self.olga, Team.objects.get(pk=team.id), self.board.round, timezone.now() + EXTENSION)
        team.extended |= succeeds(self.model.may_extend(team), confirming, extensions.extend, *arguments)
        if team.members and content is not None:
            self.submit(min(team.members), content)

    def extended(self):
        return [team for team in self.model.teams if team.extended]

    @precondition(extended)
    @rule(number=anything)
    def take_back_an_extension(self, number):
        team = one_of(self.extended(), number)
        succeeds(True, confirming, extensions.take_back, self.olga, Team.objects.get(pk=team.id), self.board.round)
        team.extended = False

    @precondition(extended)
    @rule()
    def wait_out_the_extensions(self):
        self.clock.shift(EXTENSION)
        self.model.day += EXTENSION.days
        for team in self.extended():
            team.extended = False

    @precondition(lambda self: self.model.closed and not self.model.revealed)
    @rule()
    def open_again(self):
        spec = self.board.round.as_spec().model_copy(update={"closes": None})
        if succeeds(
            not self.model.reviewing, confirming, rounds.save_round, self.olga, self.challenge, spec, is_new=False
        ):
            self.model.reopen()

    @precondition(lambda self: self.model.closed)
    @rule()
    def reopen(self):
        until = timezone.now() + timedelta(days=365)
        if succeeds(not self.model.revealed, confirming, rounds.reopen, self.olga, self.board.round, until):
            self.model.reopen()

    @precondition(lambda self: self.model.closed and self.model.finalists and not self.model.reviewing)
    @rule()
    def begin_the_review(self):
        self.clock.shift(timedelta(minutes=1))
        periods.advance_reviews()
        self.work()
        periods.advance_reviews()
        if self.model.ended:
            self.model.reviewing = True
            self.model.enter_finalists(self.model.teams)

    def reviewed(self, *outcomes):
        is_open = self.model.reviewing and not self.model.revealed
        return [one for one in self.model.submissions if is_open and self.model.outcome(one) in outcomes]

    @precondition(lambda self: self.reviewed("standing"))
    @rule(
        number=anything, name=st.sampled_from([None, *NAMES]), decision=st.sampled_from(["to-fix", "withdrawn", None])
    )
    def object_to(self, number, name, decision):
        one = one_of(self.reviewed("standing"), number)
        is_allowed = (name is None or self.model.speaks_for(name)) and not self.model.is_out(one)
        entry, grounds = Entry.objects.get(submission=one.id), f"Grounds {len(one.decisions)}"
        if succeeds(
            is_allowed, objections.raise_objection, self.accounts.get(name, self.olga), entry, "A rule", grounds
        ):
            one.decisions[Objection.objects.latest("pk").pk] = None
            if decision:
                self.decide(-1, decision, fix=number % len(CONTENTS))

    def objections(self):
        return sorted((number, one) for one in self.model.submissions for number in one.decisions)

    @precondition(lambda self: self.objections() and not self.model.revealed)
    @rule(number=anything, decision=st.sampled_from(["withdrawn", "dismiss", "to-fix"]), fix=st.none() | contents)
    def decide(self, number, decision, fix):
        objection, one = one_of(self.objections(), number)
        is_new = one.decisions[objection] != decision
        if succeeds(is_new, objections.decide, self.olga, Objection.objects.get(pk=objection), decision, "A reason"):
            one.decisions[objection] = decision
        if fix is not None and one in self.reviewed("to-fix"):
            self.fix(self.reviewed("to-fix").index(one), fix)

    @precondition(lambda self: self.reviewed("to-fix"))
    @rule(number=anything, content=contents)
    def fix(self, number, content):
        one = one_of(self.reviewed("to-fix"), number)
        name = min(one.team.members or [one.team.last_member or NAMES[number % len(NAMES)]])
        upload = source_of(self.board.version).take("fix.csv", io.BytesIO(CONTENTS[content]))
        is_allowed = one.team in self.model.speaks_for(name) and not one.disqualified
        entry = Entry.objects.get(submission=one.id)
        if succeeds(is_allowed, finalists.submit_fix, self.accounts[name], entry, upload, About()):
            self.sent(one.team, content, fixes=one)
            if content % 2 == 0:  # or few histories would get so far
                self.sign_off()

    @precondition(lambda self: any(one.fixes and not one.signed_off for one in self.reviewed("standing")))
    @rule()
    def sign_off(self):
        for one in self.reviewed("standing"):
            entry = change(Entry.objects.get(submission=one.id), description="A method")
            one.signed_off |= succeeds(not self.model.is_out(one), finalists.sign_off, self.olga, entry)

    @precondition(lambda self: self.model.closed and self.model.reviewing == bool(self.model.finalists))
    @rule()
    def reveal(self):
        is_allowed = self.model.ended and not self.model.revealed and self.model.may_reveal()
        self.model.revealed |= succeeds(is_allowed, confirming, rounds.reveal_now, self.olga, self.board.round)

    @invariant()
    def boards_agree(self):
        organizer = Viewer(self.olga, (board := self.board).round.challenge)
        for split in SPLITS:
            expected = [
                (rank, one.team.id, one.id, self.model.score(one, split)) for rank, one in self.model.board(split)
            ]
            rows = Leaderboard(organizer, board, BoardView(split))[:]
            assert [(row.rank, row.team_id, row.submission_id, row.score) for row in rows] == expected

    @invariant()
    def picks_and_the_review_agree(self):
        expected = {one.id for team in self.model.teams for one in self.model.picks(team)}
        assert {row.submission_id for row in final_picks(self.board)} == expected
        entries = Entry.objects.select_related("team", "submission")
        assert {one.submission_id: (one.outcome, bool(one.exclusion)) for one in entries} == {
            one.id: (outcome, self.model.is_out(one))
            for one in self.model.submissions
            if (outcome := self.model.outcome(one))
        }

    @invariant()
    def carried_picks_agree(self):
        carry_due_picks()
        self.model.carry()
        copies = Submission.objects.exclude(carried_from=None)
        assert {one.carried_from_id: (one.team_id, not one.disqualification) for one in copies} == {
            one.id: (team.id, self.model.has_copy(one)) for one, team in self.model.carried.items()
        }
        taken["carry"] += bool(copies)

    @invariant()
    def teams_and_quotas_agree(self):
        members = {name: team.id for team in self.model.teams for name in team.members}
        assert dict(Membership.objects.values_list("user__username", "team")) == members
        board = self.board
        for team in [team for team in self.model.teams if team.members and not self.model.is_closed_for(team)]:
            left = allowance(Team(pk=team.id), board, timezone.now())
            assert (left.today, left.this_round, left.extra) == self.model.left(team)

    @invariant()
    def everyone_sees_what_they_should(self):
        standing = Submission.objects.exclude(evaluations__state="cancelled")  # as a cancelled review's fixes are
        board, sent = self.board, list(standing.filter(carried_from=None).select_related("team"))
        for name, account in self.accounts.items():
            viewer, teams = Viewer(account, board.round.challenge), self.model.teams_of(name)
            assert {one.pk for one in sent if visibility.may_open(viewer, one)} == {
                one.id for one in self.model.submissions if one.team in teams
            }
            assert ("private" in visibility.board_splits(viewer, board)) == self.model.revealed
            is_inside = self.model.finalists and (self.model.revealed or self.model.speaks_for(name))
            assert may_see_review(viewer, board.round) == bool(is_inside)


@pytest.mark.any_database
@pytest.mark.parametrize(("histories", "steps"), [(5, 30), pytest.param(200, 50, marks=pytest.mark.slow, id="long")])
def test_the_site_keeps_its_rules_through_any_history(db, sent, person, tmp_path, monkeypatch, histories, steps):
    # Hypothesis also draws numbers that it finds in loaded modules, so a seed alone would not fix the histories.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    providers.CONSTANTS_CACHE.cache.clear()
    folders = [selection_folder(tmp_path / version / "pets") for version in ("first", "second")]
    with editing(folders[1]) as document:
        document["tracks"][0] |= {"metric": "accuracy", "model": "knn"}
    scores = [
        [
            {split: round(track.evaluate(Upload("entry.csv", content), split=split).score, 12) for split in SPLITS}
            for content in CONTENTS
        ]
        for track in (datajoust.load(folder).track() for folder in folders)
    ]
    publish_folder(folders[0]).challenge.organizers.add(olga := person("olga"))
    versions = [stored_folder(folder, olga) for folder in folders]
    options = settings(
        max_examples=histories,
        stateful_step_count=steps,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # Shrinking would take hours.
    )
    with time_machine.travel(timezone.now()) as clock:
        machine = seed(int(os.environ.get("TEST_SEED", "1")))(lambda: History(olga, versions, scores, clock))
        run_state_machine_as_test(machine, settings=options)
    print(taken)
    if histories > 100:  # A short run can miss a kind of step by chance.
        assert (+taken).keys() >= {
            "accept",
            "leave",
            "set_pick",
            "grant",
            "extend",
            "take_back",
            "decide",
            "submit_fix",
            "sign_off",
            "reveal_now",
            "reopen",
            "roll_back",
            "carry",
        }
