"""Making a consensus and its dataset, and entering it as the baseline of the next round."""

import io
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from datajoust import Rejected
from datajoust.core.errors import counted
from datajoust.harvest import merging
from datajoust.harvest.croissant import About
from datajoust.harvest.dataset import write_dataset
from datajoust.results import Split
from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.blobs import read_blob, store_bytes
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.harvest.models import Consensus, ConsensusBaseline, DatasetExport, as_sent
from datajoust_challenges.hosting import builds, rounds
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Board, Round, unclosed
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.submissions.services.baselines import request_baselines
from datajoust_challenges.submissions.services.intake import queue_evaluations
from datajoust_challenges.submissions.uploads import Incoming, new_submission
from datajoust_challenges.teams.services import trial_team

DEFAULT_TEAMS, MAX_TEAMS = 5, 50


def ranking_split(board: Board) -> Split:
    """A consensus credits its teams in order, which must not give away a private ranking before its reveal."""
    return "private" if board.round.is_revealed and "private" in board.version.scorer.splits else "public"


def ranked_submissions(board: Board) -> list[int]:
    """Of each team, the one that ranks it. Best first."""
    return [row.submission_id for row in standings(board, ranking_split(board)) if not row.is_baseline]


def obstacle(board: Board) -> str:
    """Empty where a consensus can be made now."""
    if reason := merging.why_no_consensus(board.version.scorer):
        return reason
    if not board.round.has_closed:
        return f"A consensus can be made once {board.round} has closed."
    teams = {"submission__team__is_baseline": False, "submission__team__is_trial": False}
    if Evaluation.objects.filter(submission__board=board, is_current=True, state__in=UNFINISHED, **teams).exists():
        return "Some submissions are still being scored. A consensus can be made once they are done."
    return "" if ranked_submissions(board) else "No team has a score on this track, so there is nothing to merge."


def consensus_of(board: Board) -> Consensus | None:
    """The newest, unless it has been taken back."""
    newest = board.consensuses.last()
    return newest if newest and newest.state != State.CANCELLED else None


def require_consensus(board: Board) -> Consensus:
    if (consensus := consensus_of(board)) is None:
        raise Http404(f"There is no consensus of {board}.")
    return consensus


def request_consensus(by: Person, board: Board, team_count: int) -> Consensus:
    with organizing(by, challenge := board.round.challenge):
        board = Board.objects.select_related("round", "version").get(pk=board.pk)
        if reason := obstacle(board):
            raise NotAccepted(reason)
        merged, earlier = ranked_submissions(board)[:team_count], board.consensuses.last()
        wanted = {"version": board.version, "split": ranking_split(board), "merged": merged}
        is_same = all(getattr(earlier, key, None) == wanted[key] for key in wanted)
        if earlier and is_same and earlier.state not in (State.FAILED, State.CANCELLED):
            return earlier
        terms = {"licence": earlier.licence, "credit": earlier.credit} if earlier else {}
        dispatch.enqueue(consensus := Consensus(board=board, **wanted, **terms))
        record(by, challenge, Action.HARVESTED, f"{board}, from {counted(len(merged), 'team')}")
        return consensus


def take_back(by: Person, board: Board) -> bool:
    """It also leaves the later boards on which it is a baseline. False where there is none."""
    with organizing(by, challenge := board.round.challenge):
        if (consensus := consensus_of(board)) is None:
            return False
        dispatch.cancel(board.consensuses.all(), forget_start=True)
        board.consensuses.update(state=State.CANCELLED)
        rounds_left = _remove_baselines(ConsensusBaseline.objects.filter(consensus__board=board))
        subject = f"{consensus}" + (f", and its baseline in {' and '.join(rounds_left)}" if rounds_left else "")
        record(by, challenge, Action.CONSENSUS_TAKEN_BACK, subject)
        return True


def _remove_baselines(entered: QuerySet[ConsensusBaseline]) -> list[str]:
    """Returns the titles of their rounds."""
    found = list(entered.select_related("board__round"))
    for one in found:
        one.board.baseline_runs.filter(name=one.name).delete()
        one.board.submissions.filter(team__is_baseline=True, team__name=one.name).delete()
        note_change([one.board])
        one.delete()
    return [one.board.round.title for one in found]


def is_outdated(consensus: Consensus) -> bool:
    """Whether a reveal, a rescoring or a decision has since changed who the best teams are."""
    best = ranked_submissions(board := consensus.board)[: len(consensus.merged)]
    return best != consensus.merged or board.version_id != consensus.version_id


def require_usable(consensus: Consensus) -> None:
    if consensus.submission is None:
        raise NotAccepted(f"The consensus of {consensus.board.track} has not been made.")
    review, sources = reviews.outcomes(consensus.board), consensus.sources()
    if any(
        one.disqualification or one.team.ban_reason or not review.is_on_public_board(one.team_id, one.pk)
        for one in sources
    ):
        raise NotAccepted(
            f"The consensus of {consensus.board.track} holds the answers of a disqualified or withdrawn submission, "
            "or a banned team. Make it again."
        )


def stored(consensus: Consensus) -> merging.Consensus:
    records = pq.read_table(pa.BufferReader(read_blob(consensus.records)))
    return merging.Consensus(consensus.answers(), records)


def make_consensus(lease: Lease) -> None:
    consensus = Consensus.objects.select_related("version", "board__round__challenge").get(pk=lease.job_id)
    version, challenge = consensus.version, consensus.board.round.challenge
    try:
        made = merging.merge(version.warm_scorer, (as_sent(one, version) for one in consensus.sources()))
    except Rejected as rejection:
        lease.finish(State.REJECTED, refusal=str(rejection))
        return
    pq.write_table(made.records, buffer := io.BytesIO())
    records, content = store_bytes(buffer.getvalue())["sha256"], made.submission.content
    upload = Incoming(made.submission.name, io.BytesIO(content), **store_bytes(content))
    with locked(challenge):
        if lease.finish(State.DONE, records=records):
            board = Board.objects.get(pk=consensus.board_id)
            trial = new_submission(board, trial_team(challenge), upload, method="Consensus")
            Consensus.objects.filter(pk=consensus.pk).update(submission=trial)
            queue_evaluations(trial, board)


def state_terms(by: Person, consensus: Consensus, licence: str, credit: str) -> None:
    with organizing(by, challenge := consensus.board.round.challenge, even_archived=True):
        stored_terms, terms = Consensus.objects.filter(pk=consensus.pk), {"licence": licence, "credit": credit}
        if changes := differences(stored_terms.values(*terms).get(), terms):
            stored_terms.update(**terms)
            record(by, challenge, Action.DATASET_TERMS_STATED, consensus, changes=changes)


def export_of(consensus: Consensus, challenge_url: str) -> DatasetExport:
    require_usable(consensus)
    if not (consensus.licence and consensus.credit):
        raise NotAccepted("State the dataset's licence and its credit first.")
    challenge = consensus.board.round.challenge
    about = {
        "name": "-".join([*consensus.board.url_arguments, "consensus"]),
        "origin": f'{consensus.origin} The challenge was "{challenge.title}".',
        "url": challenge_url,
        "published": consensus.created_at.date().isoformat(),
        "licence": consensus.licence,
        "credit": consensus.credit,
        "teams": [one.team.name for one in consensus.sources()],
        "data_page": challenge.page("data"),
    }
    return builds.requested(DatasetExport, challenge, (consensus.pk, about), consensus=consensus, about=about)


def build_export(lease: Lease) -> None:
    export = DatasetExport.objects.select_related("consensus__version").get(pk=lease.job_id)
    about = About(**export.about | {"published": date.fromisoformat(export.about["published"])})
    track, consensus = export.consensus.version.warm_scorer, stored(export.consensus)
    builds.store(lease, export, partial(write_dataset, track=track, consensus=consensus, about=about))


def next_round(round_: Round) -> Round | None:
    """The first later round that has not closed."""
    return Round.objects.filter(unclosed(), challenge=round_.challenge_id, opens_at__gt=round_.opens_at).first()


def unentered(round_: Round, following: Round | None) -> list[Consensus]:
    """Each board's consensus, unless the following round has that very one already, or lacks its track."""
    boards = round_.boards.filter(track__boards__round=following) if following else round_.boards.all()
    usable = [one for one in map(consensus_of, boards) if one and one.state not in (State.FAILED, State.REJECTED)]
    return [one for one in usable if not (following and one.baselines.filter(board__round=following).exists())]


def start_next_round(by: Person, round_: Round, confirmed: str = "") -> tuple[Round, list[str]]:
    """Enter the round's consensuses in the next one, which opens now if there is none. Also says what was left out."""
    with organizing(by, challenge := round_.challenge), guarding_reveals(by, challenge, confirmed):
        round_ = Round.objects.get(pk=round_.pk)
        if not round_.has_closed:
            raise NotAccepted(f"{round_} must close first.")
        if not (consensuses := unentered(round_, following := next_round(round_))):
            if following and unentered(round_, None):
                raise NotAccepted(f"{following} already has each consensus of {round_} that is for one of its tracks.")
            raise NotAccepted(f"There is no consensus of {round_} to enter. Make one first.")
        following = following or rounds.apply_round(by, challenge, rounds.following(round_, timezone.now()))
        reasons = [_enter(by, one, following.boards.get(track=one.board.track_id)) for one in consensuses]
        if all(reasons):
            raise NotAccepted(" ".join(reasons))
        return following, [reason for reason in reasons if reason]


def _enter(by: Person, consensus: Consensus, board: Board) -> str:
    """Empty, or why it was not entered."""
    require_usable(consensus)
    if reason := consensus.why_unfit(board.version):
        return f"The consensus of {board.track} cannot be a baseline in {board.round}: {reason}."
    name = f"consensus-of-{consensus.board.round.name}"
    is_replacement = _remove_baselines(board.consensus_baselines.filter(consensus__board=consensus.board_id))
    ConsensusBaseline.objects.create(consensus=consensus, board=board, name=name)
    for version in filter(None, (board.version, board.pending_version)):
        request_baselines(board, version)
    action = Action.CONSENSUS_REPLACED if is_replacement else Action.CONSENSUS_ENTERED
    record(by, board.round.challenge, action, f"{consensus}, in {board.round}")
    return ""
