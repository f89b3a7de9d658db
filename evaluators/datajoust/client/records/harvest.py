"""What the API answers about a harvest."""

from datajoust.client.records import Answer, JobState


class ConsensusInfo(Answer):
    state: JobState  # of the merging, and then of its scoring. It is ready once `scored`.
    refusal: str  # why the merged answer is not valid, if so
    split: str  # that ranked the teams
    teams: list[str]  # best first
    submission: int | None
    scores: dict[str, float]  # by split
    is_outdated: bool  # The best teams or the track's version have changed since.
    baseline_in: list[str]  # rounds
    licence: str
    credit: str
