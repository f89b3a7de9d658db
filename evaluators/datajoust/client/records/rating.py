"""What the API answers about the rating of a prompting track's pairs."""

from datajoust.client.records import Answer, OutputInfo


class NextPair(Answer):
    waiting: int  # for this rater
    left_today: int
    lists: dict[str, list[str]]  # the choices for labels
    # These are null where there is nothing to rate now.
    id: str | None = None  # of the output
    prompt: str | None = None
    text: str | None = None
    has_image: bool = False


class RatingProgress(Answer):
    given: int  # of the ratings that are needed
    needed: int
    agreement: dict[str, float | None]  # Krippendorff's alpha, on prompts and on outputs
    outputs: dict[str, int]  # how many are in each state


class RatedOutput(OutputInfo):
    team: str
    prompt: str
    ratings: list[tuple[str, str]]  # each rater's answers on the prompt and on the output
    reports: list[str]  # their reasons
