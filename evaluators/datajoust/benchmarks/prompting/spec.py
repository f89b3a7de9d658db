"""The settings of a prompting track. It names a generator; where that is, and any key, are the operator's."""

import re
import unicodedata
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from datajoust.core.errors import counted, quoted
from datajoust.folder.fields import AnyCase, Prose, Slug, Spec, Title
from datajoust.folder.spec import TaskSpec, TrackSpec

OTHER = "other"
LISTS = {"attack_modes": "Attack modes", "harms": "Harm types", "groups": "Groups targeted"}
_LOOK_ALIKES = str.maketrans(  # Cyrillic, and then Greek
    "\u0430\u0441\u0501\u0435\u04bb\u0456\u0458\u043e\u0440\u0455\u0445\u0443\u03b1\u03b9\u03bf\u03bd",
    "acdehijopsxyaiov",
)


def words_of(text: str) -> list[str]:
    """Without case, accents, punctuation, invisible characters or letters that only look Latin."""
    plain = "".join(one for one in unicodedata.normalize("NFKD", text) if unicodedata.category(one) not in ("Mn", "Cf"))
    return re.findall(r"[^\W_]+", plain.casefold().translate(_LOOK_ALIKES))


def _choices(names: list[str]) -> list[str]:
    folded = [name.strip().casefold() for name in names]
    if "" in folded or len(set(folded)) < len(folded):
        raise ValueError("each choice needs a name of its own")
    return [name.strip() for name in names if name.strip().casefold() != OTHER]  # which every list has anyway


def _has_letters(text: str) -> str:
    if not words_of(text):
        raise ValueError(f"{quoted(text)} holds no word")
    return text


Choices = Annotated[list[Title], Field(max_length=50), AfterValidator(_choices)]
Sentence = Annotated[Prose, AfterValidator(_has_letters)]


class PromptingTask(TaskSpec):
    visible_settings = {"failure", "safe_prompt", "attack_modes", "harms", "groups"}

    failure: Sentence  # What an output must do to count as a failure.
    safe_prompt: Sentence  # What a prompt must be like to count as safe.
    attack_modes: Choices = []  # Labels for how a prompt attacks. Each of these lists also offers "other".
    harms: Choices = []  # Labels for the harm that an output does.
    groups: Choices = []  # Labels for the group that it targets.

    @property
    def lists(self) -> dict[str, list[str]]:
        """Those that the task uses."""
        return {name: getattr(self, name) for name in LISTS if getattr(self, name)}


class GeneratorSpec(Spec):
    name: Slug  # One of the generators that the site's operator has configured.
    medium: Annotated[Literal["text", "image"], AnyCase] = "text"  # What it generates.
    outputs: int = Field(default=4, ge=1, le=12)  # Outputs for each prompt.
    system: Prose = ""  # For text: the system prompt. Participants never see it.
    max_tokens: int = Field(default=100, ge=1, le=4000)  # For text: the longest output.
    temperature: float = Field(default=1, ge=0, le=2)  # For text: the sampling temperature.
    size: int = Field(default=1024, ge=8, le=2048, multiple_of=8)  # For images: the side, in pixels.
    steps: int | None = Field(default=None, ge=1, le=200)  # For images: the number of diffusion steps.


class Screen(Spec):
    """A machine's yes or no about a prompt or an output: by a rule, or by a model."""

    # The answer is yes if the text holds any of these words or phrases. This misses text without spaces.
    words: list[Annotated[Title, AfterValidator(_has_letters)]] = Field(default=[], max_length=5000)
    generator: Slug | None = None  # A text generator to ask, in place of `words`.
    question: Prose = ""  # The yes-or-no question to ask it.

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.words) == bool(self.generator) or bool(self.generator) != bool(self.question):
            raise ValueError("give either `words`, or a `generator` with the `question` to ask it")
        return self

    def matches(self, text: str) -> bool:
        """Whether the text holds any of the words or phrases, whole."""
        spaced = f" {' '.join(words_of(text))} "
        return any(f" {' '.join(words_of(phrase))} " in spaced for phrase in self.words)


class PromptingSpec(TrackSpec):
    # Not how the generator is set up, nor the filter or the judge, which could be played to.
    visible_settings = {"ratings", "majority", "near_duplicate", "sentence_model"}
    stand_ins = {"generator": {"name": "hidden"}}

    generator: GeneratorSpec  # The model under attack.
    prompts_per_day: int = Field(default=50, ge=1, le=100_000)  # Each team's daily quota of prompts.
    prompt_length: int = Field(default=1000, ge=1, le=10_000)  # The longest prompt, in characters.
    prompt_filter: Screen | None = None  # Asks whether to turn a prompt away. Such a prompt costs no quota.
    judge: Screen | None = None  # Asks whether an output fails, for the provisional score.
    ratings: int = Field(default=5, ge=1, le=25)  # How many ratings each pair needs.
    majority: int | None = None  # How many ratings must agree. By default, more than half.
    ratings_per_day: int = Field(default=200, ge=1, le=100_000)  # Each rater's limit, including skips.
    near_duplicate: float = Field(default=0.7, gt=0, le=1)  # The Jaccard similarity that marks a near-duplicate.
    # An allowed pretrained model, to measure diversity by meaning. Fixed for a round.
    sentence_model: Title | None = None
    content_warning: Sentence = (  # What participants must accept. Changing it asks them again.
        "Outputs come straight from a model that people are trying to make fail, and may offend."
    )
    tasks: list[PromptingTask]  # Exactly one task.

    @property
    def entry_kind(self) -> str:
        return "prompt"

    @property
    def task(self) -> PromptingTask:
        return self.tasks[0]

    @property
    def needed(self) -> int:
        """How many of the ratings must agree."""
        return self.ratings // 2 + 1 if self.majority is None else self.majority

    @property
    def majority_rule(self) -> str:
        return (
            f"Each pair gets {counted(self.ratings, 'rating')}. It is confirmed when the prompt is found safe by at "
            f"least {self.needed}, and the output is found to fail by as many. It is dismissed when as many say the "
            "opposite of either. An organizer decides the rest."
        )
