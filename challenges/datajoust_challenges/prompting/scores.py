"""A board's pairs as the scorer takes them. Its figures are derived from them, and never stored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.functional import cached_property

from datajoust.benchmarks.prompting import pairs as records
from datajoust.benchmarks.prompting import scoring
from datajoust.benchmarks.prompting.scoring import Verdict, verdict
from datajoust.results import Measure, Split
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.prompting.access import ranked_pairs
from datajoust_challenges.prompting.models import Output, spec_of
from datajoust_challenges.prompting.ratings import counted_ratings, stranded
from datajoust_challenges.submissions.models import RANKED_DECIMALS
from datajoust_challenges.submissions.ranking.entries import Entries, Standing
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.viewer import Viewer

_AS_STORED = ("submitted_at", "annotation", "machine_verdict", "meaning")
_PROVISIONAL = "provisional"


@lru_cache(maxsize=100_000)
def pseudonym(challenge_id: int, kind: str, number: int) -> str:
    """The same within a challenge, and unrelated to the same person's in another challenge or role."""
    return f"{kind}-{salted_hmac('pseudonym', f'{challenge_id}/{kind}/{number}').hexdigest()[:12]}"


class Tally:
    def __init__(self, board: Board, version: TrackVersion | None = None) -> None:
        self._board = board
        self.spec, self._challenge_id = spec_of(version or board.version), board.round.challenge_id
        ratings = defaultdict(list)
        given = counted_ratings(board).order_by("pk").values_list("pair", "rater", "prompt", "output", "labels")
        for pair_id, rater, prompt, output, labels in given:
            rating = records.Rating(rater=self.name("rater", rater), prompt=prompt, output=output, **labels)
            ratings[pair_id].append(rating)
        self.pairs: dict[str, records.Pair] = {}
        self.teams: dict[str, Team] = {}  # by pseudonym
        for pair in ranked_pairs(board).select_related("output__attempt__team").defer("output__text").order_by("pk"):
            key, attempt = pair.output.key, pair.output.attempt
            self.teams[team := self.name("team", attempt.team_id)] = attempt.team
            fields = {name: getattr(pair, name) for name in _AS_STORED}
            fields |= {"ratings": ratings[pair.pk], "ruling": pair.ruling or None, "prompt": attempt.prompt}
            self.pairs[key] = records.Pair(id=key, team=team, attempt=self.name("attempt", attempt.pk), **fields)

    def name(self, kind: str, number: int) -> str:
        return pseudonym(self._challenge_id, kind, number)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {key: verdict(self.spec, pair) for key, pair in self.pairs.items()}

    @cached_property
    def states(self) -> dict[str, Verdict]:
        """The verdicts as teams and organizers see them. A pair that raters can never finish is unresolved."""
        outputs = Output.objects.filter(attempt__board=self._board).exclude(state=Output.State.SHOWN)
        hidden = dict(outputs.values_list("key", "state"))
        erased = {key for key, state in hidden.items() if state == Output.State.ERASED}
        unratable = erased | {key for key in stranded(self._board) if hidden.get(key) != Output.State.QUARANTINED}
        return {
            key: "unresolved" if verdict == "waiting" and key in unratable else verdict
            for key, verdict in self.verdicts.items()
        }

    @cached_property
    def findings(self) -> scoring.Findings:
        return scoring.findings(self.spec, self.pairs.values())

    def is_repeat(self, key: str) -> bool:
        return self.findings.fooling.get(key) is not None


class RatedEntries(Entries):
    """Each team's pairs make one row. Teams with equal scores are listed by their other score."""

    is_same_for_all = False

    def __init__(self, board: Board, version: TrackVersion, team_ids: object = None, among: object = ()) -> None:
        super().__init__(board, version)  # Always of all teams, since one team's pair can make another's a repeat.

    @property
    def rankings(self) -> dict[str, Measure]:
        return {"": self.version.measure} | {one.name: one for one in self.measures if one.name == "creativity"}

    @property
    def measures(self) -> Sequence[Measure]:
        return [one for one in super().measures if one.name != _PROVISIONAL or spec_of(self.version).judge]

    def score_measure(self, by: str) -> Measure:
        return self.rankings[by]

    def shown_to(self, viewer: Viewer) -> Q | None:
        """Nothing may move when another team submits a pair, which would tell a rater whose it is."""
        return None if viewer.is_organizer else Q(pairs__gt=0) | Q(team__in=viewer.teams)

    def as_seen_by(self, viewer: Viewer, row: Standing) -> Standing:
        if viewer.is_organizer or any(team.pk == row.team_id for team in viewer.teams):
            return row
        return replace(row, metrics={name: value for name, value in row.metrics.items() if name != _PROVISIONAL})

    def undecided(self) -> dict[str, int]:
        return {"pairs to be rated": sum(one == "waiting" for one in Tally(self.board).verdicts.values())}

    def history(self) -> Iterable[Any]:
        placings = self.board.placings.filter(by="", version=self.version, pairs__gt=0, team__ban_reason="")
        return placings.order_by("since").values_list("since", "team", "submission", "value")

    def best(self, split: Split, by: str = "") -> list[Standing]:
        first, second = ("creativity", "fooling") if by == "creativity" else ("fooling", "creativity")
        rows = []
        for row in self._rows:
            score = round(row.metrics[first] or 0, RANKED_DECIMALS)
            rows.append(replace(row, score=score, signed_score=score, tiebreak=row.metrics[second] or 0))
        return sorted(rows, key=Standing.order)

    @cached_property
    def _rows(self) -> list[Standing]:
        tally, rated, rows = Tally(self.board, self.version), defaultdict[str, list[datetime]](list), []
        for key, pair in tally.pairs.items():
            rated[pair.team] += [pair.submitted_at] if tally.verdicts[key] != "waiting" else []
        for name, scores in scoring.score_teams(tally.spec, list(tally.pairs.values())).items():
            team, latest = tally.teams[name], max(rated[name], default=self.board.round.opens_at)
            rows.append(Standing(team.pk, team.name, latest, 0, entries=len(rated[name]), metrics=asdict(scores)))
        return [row for row in rows if self.review.is_on_public_board(row.team_id)]
