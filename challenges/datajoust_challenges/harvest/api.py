from typing import cast

from django.http import HttpRequest, HttpResponseBase
from ninja import Query
from pydantic import BaseModel

from datajoust.client import records
from datajoust.client.records.harvest import ConsensusInfo
from datajoust_challenges.api.routes import Confirmed, Name, checked
from datajoust_challenges.audit.log import Action, recorded
from datajoust_challenges.harvest import services
from datajoust_challenges.harvest.views import ConsensusForm, TermsForm, dataset_file, export_for
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.consequences import ending_of
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.teams.context import BoardQuery
from datajoust_challenges.teams.routes import ChallengeRouter, outcome_of
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Harvest")


class ConsensusRequest(BaseModel):
    teams: int = services.DEFAULT_TEAMS


class DatasetTerms(BaseModel):
    """What it leaves out stays as it is."""

    licence: str | None = None
    credit: str | None = None


@router.for_organizers("GET", "/consensus")
def get_consensus(viewer: Viewer, query: Query[BoardQuery]) -> ConsensusInfo:
    consensus = services.require_consensus(query.board(viewer))
    evaluation = consensus.submission.current_evaluation() if consensus.submission else None
    fields = {name: getattr(consensus, name) for name in ("refusal", "split", "licence", "credit")}
    return ConsensusInfo(
        **fields,
        state=cast(records.JobState, (evaluation or consensus).state),
        teams=[one.team.name for one in consensus.sources()],
        submission=consensus.submission_id,
        scores=dict(evaluation.scores.values_list("split", "value")) if evaluation else {},
        is_outdated=services.is_outdated(consensus),
        baseline_in=[one.board.round.name for one in consensus.baselines.select_related("board__round")],
    )


@router.for_organizers("PUT", "/consensus")
def make_consensus(viewer: Viewer, query: Query[BoardQuery], body: ConsensusRequest) -> None:
    """Merge the best teams of a closed round, in the background. It replaces an earlier consensus."""
    services.request_consensus(viewer.person, query.board(viewer), checked(ConsensusForm(body.model_dump()))["teams"])


@router.for_organizers("DELETE", "/consensus")
def take_back_consensus(viewer: Viewer, query: Query[BoardQuery]) -> None:
    """It also leaves the later rounds in which it is a baseline."""
    services.take_back(viewer.person, query.board(viewer))


@router.for_organizers("POST", "/harvests/{round}")
def enter_consensus(viewer: Viewer, round: Name, body: Confirmed) -> records.Outcome:
    """Make the round's consensuses baselines of the next round, which opens now if there is none."""
    with recorded() as events:
        following, left_out = services.start_next_round(
            viewer.person, find_round(viewer.challenge, round), body.confirmed
        )
    is_new = any(event.action == Action.ROUND_ADDED for event in events)
    ending = [f"{following} is open. {ending_of(following.as_spec())}"] if is_new else []
    return records.Outcome(changed=True, sentences=[*outcome_of(events).sentences, *ending, *left_out])


@router.for_organizers("PATCH", "/consensus/dataset")
def state_dataset_terms(viewer: Viewer, query: Query[BoardQuery], body: DatasetTerms) -> None:
    consensus = services.require_consensus(query.board(viewer))
    given = {"licence": consensus.licence, "credit": consensus.credit} | body.model_dump(exclude_none=True)
    services.state_terms(viewer.person, consensus, **checked(TermsForm(given, viewer.challenge, dict)))


@router.for_organizers("GET", "/consensus/dataset")
def get_dataset(viewer: Viewer, request: HttpRequest, query: Query[BoardQuery]) -> records.BuildInfo:
    """The first request has it built. Ask again until it is `done`."""
    return builds.described(export_for(request, query.board(viewer)))


@router.for_organizers("GET", "/consensus/dataset/file")
def download_dataset(viewer: Viewer, request: HttpRequest, query: Query[BoardQuery]) -> HttpResponseBase:
    """A zip of Parquet with Croissant metadata. Each download is in the audit log."""
    return dataset_file(request, viewer, export_for(request, query.board(viewer)))
