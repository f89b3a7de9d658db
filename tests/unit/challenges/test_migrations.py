"""What the migrations that change rows make of an earlier version's. tests/kept/ covers whole sites."""

from importlib import import_module

from django.apps import apps

from datajoust.sandbox.spec import Resources
from datajoust.scoring.matching import parse_needs
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.review.models import Entry, Objection
from datajoust_challenges.submissions.models import Evaluation
from tests.support import editing
from tests.support.boards import published
from tests.support.closed_division import send, signed_in
from tests.support.images import closed_selection, saved_image
from tests.support.site import ago, change


def migration(app, name):
    return import_module(f"datajoust_challenges.{app}.migrations.{name}")


def test_carried_picks_get_the_time_at_which_they_were_sent(board, submit):
    original, copy, copy_of_copy = (submit(name, score=True).submission for name in ("ada", "bob", "cy"))
    change(original, received_at=ago(days=3))
    change(copy, carried_from=original)
    change(copy_of_copy, carried_from=copy)
    migration("submissions", "0005_times_of_carried_picks").date_as_sent(apps, None)
    assert {row.received_at for row in standings(board)} == {original.received_at}
    assert board.changes.filter(team=None).exists()


def test_a_fix_without_a_score_is_told_from_one_that_was_withdrawn(board, submit):
    team = submit("ada").submission.team
    entry = Entry.objects.create(board=board, team=team, outcome="withdrawn")
    _, objected_to = (Entry.objects.create(board=board, team=team, fixes=entry, outcome="withdrawn") for _ in range(2))
    Objection.objects.create(entry=objected_to, state="upheld", remedy="withdrawn")
    migration("review", "0002_void_entries").void_unscored_fixes(apps, None)
    assert list(Entry.objects.values_list("outcome", flat=True)) == ["withdrawn", "void", "withdrawn"]


def test_a_container_that_waited_needs_what_a_new_one_does(db, sent, tmp_path, person, settings):
    settings.CONTAINER_CEILINGS = Resources(gpus=1)
    with editing(folder := closed_selection(tmp_path / "pets")) as document:
        document["tracks"][0]["container"] = {"gpus": 1}
    published(folder)
    waiting = send(signed_in(person("ada")), saved_image("true"))
    Evaluation.objects.update(needs="")
    migration("submissions", "0010_needs_of_earlier_containers").state_needs(apps, None)
    needs = parse_needs(Evaluation.objects.get(pk=waiting.pk).needs)
    assert (needs, needs.gpus) == (parse_needs(waiting.needs), 1)
