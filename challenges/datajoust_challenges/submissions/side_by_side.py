"""An evaluation's dev, public and private scores next to each other, and the words that explain them."""

from collections.abc import Mapping
from typing import NamedTuple

from datajoust.results import SPLITS, Split
from datajoust_challenges.hosting.models import TrackVersion
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.teams.viewer import Viewer

_USES = {"dev": "For trying ideas", "public": "For the live leaderboard", "private": "For the final leaderboard"}


class SplitScore(NamedTuple):
    split: Split
    use: str
    text: str  # empty where there is no score to show
    why_not: str  # in a word or two; empty too while there is no score of any split


def split_scores(viewer: Viewer, evaluation: Evaluation, scores: Mapping[Split, float]) -> dict[Split, SplitScore]:
    """For each split of its track. `scores` are what `visibility` gave the viewer."""
    version, found = evaluation.version, {}
    ranked = visibility.splits(viewer, evaluation.submission.board.round)
    for split in (one for one in SPLITS if one in version.scorer.splits):
        text, why_not = version.measure.format(scores[split]) if split in scores else "", ""
        if evaluation.state == State.SCORED and not text:
            why_not = "Not answered" if split == "dev" else "Withheld" if split in ranked else "Hidden"
        use = "The kit prints this" if split == version.scorer.files.kit_split else _USES[split]
        found[split] = SplitScore(split, use, text, why_not)
    return found


def why_they_differ(version: TrackVersion) -> str:
    track = version.scorer
    if len(track.splits) < 2:
        return ""
    shares_tasks = len({tuple(task.name for task in track.spec.tasks_of(split)) for split in track.splits}) == 1
    cause = "tests the same model on other rows" if shares_tasks else "has tasks or test rows of its own"
    split = track.files.kit_split
    kit = f"The kit prints the {split} score." if split else "The kit checks a submission, but cannot score it."
    return f"The scores differ because each split {cause}, and because one that you tune on flatters you. {kit}"
