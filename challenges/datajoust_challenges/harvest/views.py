from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from datajoust.harvest.merging import merger_of
from datajoust.results import Split
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.forms import Form, text_area, title_field
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.results import with_scores
from datajoust_challenges.harvest import services
from datajoust_challenges.harvest.models import Consensus, ConsensusBaseline, DatasetExport
from datajoust_challenges.hosting import builds, rounds
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.lookups import boards_of, find_round
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.reveals import is_in_play
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.repeats.middleware import knows_repeats
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.teams.context import READ, WRITE, challenge_context
from datajoust_challenges.teams.viewer import Viewer

RECORDS_SHOWN = 10


class ConsensusForm(Form):
    teams = forms.IntegerField(label="How many of the best teams", min_value=1, max_value=services.MAX_TEAMS)


class TermsForm(EditForm):
    licence = title_field(
        "Licence", help_text="Its address or name. The data's own licence and your terms must allow it."
    )
    credit = forms.CharField(
        label="Credit for the data",
        max_length=2000,
        widget=text_area(3),
        help_text="Who collected and labelled it. The teams are credited by name, and your Data page is included.",
    )


@knows_repeats
@console_view("console-rounds", READ + WRITE)
def harvest(console: Console, round_name: str, track_name: str) -> HttpResponse:
    board = console.board(round_name, track_name)
    if "take_back" in console.request.POST:
        return _take_back(console, board)
    consensus, is_export = services.consensus_of(board), "licence" in console.request.POST
    teams = len(consensus.merged) if consensus else services.DEFAULT_TEAMS
    make = ConsensusForm(None if is_export else console.posted(), initial={"teams": teams})
    if make.attempt(lambda data: services.request_consensus(console.by, board, data["teams"])):
        if make.outcome == consensus:
            messages.info(console.request, "This is the consensus of those teams already, so it was not made again.")
        return redirect(console.request.path)
    stated = board.consensuses.values(*TermsForm.base_fields)
    terms = TermsForm(console.posted("licence"), console.challenge, lambda: stated.last() or {})
    if terms.attempt(lambda data: services.state_terms(console.by, services.require_consensus(board), **data)):
        return redirect("harvest-dataset", *board.url_arguments)
    following = services.next_round(board.round)
    context = {
        "board": board,
        "boards": boards_of(board.round),
        "obstacle": services.obstacle(board),
        "split": services.ranking_split(board),
        "make": make,
        "terms": terms,
        "following": following,
        "planned": rounds.following(board.round, timezone.now()),
        "may_enter": board.round.has_closed and services.unentered(board.round, following),
        **(_outcome(console.viewer, consensus) if consensus else {}),
    }
    return console.show("harvest", form=terms if is_export else make, **context)


def _take_back(console: Console, board: Board) -> HttpResponse:
    with locked(console.challenge):
        shown = str(getattr(services.consensus_of(board), "pk", console.request.POST["take_back"]))
        if shown != console.request.POST["take_back"]:
            raise NotAccepted("Nothing was done, because the consensus has been made again since you opened the page.")
        was_there = services.take_back(console.by, board)
    return console.done("The consensus is taken back.", was_there, to=console.request.path)


def _team_scores(viewer: Viewer, consensus: Consensus, splits: list[Split]) -> list[tuple[Submission, Any]]:
    """On each split, the board's score and the merged submission's. Another submission may rank the team there."""
    ranked = {split: {row.team_id: row.score for row in standings(consensus.board, split)} for split in splits}
    merged = Evaluation.objects.filter(submission__in=consensus.merged, is_current=True)
    own = {one.submission_id: one for one in with_scores(merged, viewer)}
    return [
        (one, [(ranked[split].get(one.team_id), getattr(own[one.pk], split)) for split in splits])
        for one in consensus.sources()
    ]


def _outcome(viewer: Viewer, consensus: Consensus) -> dict[str, Any]:
    context: dict[str, Any] = {"consensus": consensus, "is_working": not consensus.is_finished}
    if (trial := consensus.submission) is None:
        return context
    records = services.stored(consensus).records
    evaluation = with_scores(trial.evaluations.filter(is_current=True), viewer).get()
    splits = visibility.board_splits(viewer, consensus.board)
    return context | {
        "is_working": not evaluation.is_finished,
        "evaluation": evaluation,
        "merger": merger_of(consensus.version.scorer),
        "is_outdated": services.is_outdated(consensus),
        "is_in_play": is_in_play(consensus.version),
        "splits": splits,
        "scores": [getattr(evaluation, split) for split in splits],
        "teams": _team_scores(viewer, consensus, splits),
        "entered": ConsensusBaseline.objects.filter(consensus__board=consensus.board).select_related("board__round"),
        "record_count": len(records),
        "columns": records.column_names,
        "records": [
            [round(cell, 2) if isinstance(cell, float) else cell for cell in one.values()]
            for one in records[:RECORDS_SHOWN].to_pylist()
        ],
    }


def export_for(request: HttpRequest, board: Board) -> DatasetExport:
    address = request.build_absolute_uri(board.round.challenge.get_absolute_url())
    return services.export_of(services.require_consensus(board), address)


def dataset_file(request: HttpRequest, viewer: Viewer, export: DatasetExport) -> HttpResponseBase:
    response, consensus = builds.download(request, export, f"{export.about['name']}.zip"), export.consensus
    record(viewer.person, viewer.challenge, Action.EXPORTED, f"{consensus}, under the licence {consensus.licence}")
    return response


@console_view("console-rounds")
def dataset(console: Console, round_name: str, track_name: str) -> HttpResponseBase:
    request, viewer = console.request, console.viewer
    export = export_for(request, console.board(round_name, track_name))
    waiting = builds.waiting_page(request, export, challenge_context(request, viewer, "", round_name))
    return waiting or dataset_file(request, viewer, export)


@console_view("console-rounds", WRITE)
def start_next_round(console: Console, round_name: str) -> HttpResponse:
    round_, form = find_round(console.challenge, round_name), Form(console.request.POST)
    if form.attempt(lambda _: services.start_next_round(console.by, round_, form.confirmed)):
        following, left_out = form.outcome
        for reason in left_out:
            messages.warning(console.request, reason)
        return console.done(f"{following} has the consensus of {round_} as a baseline.")
    return console.ask(form, f"Make the consensus of {round_} the baseline to beat", "Go on")
